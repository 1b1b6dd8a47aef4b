package runindex

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bot/internal/home"
	"bot/internal/record"
	"bot/supervision/process"
)

// LeftProcesses reports whether a process group of the named run may be alive.
func LeftProcesses(h home.Home, name string) bool {
	dir := filepath.Join(h.RunDir(name), record.GroupsDir)
	switch entries, err := record.ListBeneath(h.RunDir(name), record.GroupsDir); {
	case errors.Is(err, fs.ErrNotExist):
		return false
	case err != nil:
		return true
	default:
		for _, entry := range entries {
			if !entry.Type().IsRegular() { // a link or a FIFO is not to be read
				return true
			}
		}
	}
	return process.Alive(dir)
}

// Busy reports whether a live run, or a process group that a run left, works in
// exactly dir, which is absolute. What cannot be ruled out counts as busy.
func Busy(h home.Home, dir string) bool {
	names, err := h.RunNames()
	if err != nil {
		return true
	}
	place := directory{path: dir}
	place.info, _ = os.Stat(dir) // one that is gone is known by its path
	for _, name := range names {
		live, err := h.Live(name)
		if (live || err != nil || LeftProcesses(h, name)) && place.usedBy(h.RunDir(name), "") {
			return true
		}
	}
	return false
}

type directory struct {
	path string
	info fs.FileInfo
}

func (d directory) is(other string) bool {
	if filepath.Clean(other) == d.path {
		return true
	}
	info, err := os.Stat(other)
	return err == nil && d.info != nil && os.SameFile(info, d.info)
}

// usedBy looks at a run's workspace, at the workdir of each unfinished stage,
// and likewise at each child that is under way.
func (d directory) usedBy(runDir, child string) bool {
	fold, err := record.Load(runDir, child)
	if child != "" && errors.Is(err, fs.ErrNotExist) {
		return false // it has no record yet, so it works nowhere yet
	}
	if err != nil || fold.Start == nil || fold.Start.Workdir == "" {
		return true
	}
	if fold.End != nil && child != "" {
		return false
	}
	if d.is(fold.Start.Workdir) {
		return true
	}
	for _, stage := range fold.Stages {
		if stage.End != nil || stage.Carried != nil {
			continue
		}
		start := stage.Attempts[len(stage.Attempts)-1].Start
		if d.is(filepath.Join(fold.Start.Workdir, start.Workdir.Resolved)) || start.Slots != nil && d.is(start.Slots.PWD) {
			return true
		}
	}
	dirs, err := underWay(fold, runDir, child)
	return err != nil || slices.ContainsFunc(dirs, func(dir string) bool { return d.usedBy(runDir, record.Within(child, dir)) })
}

// underWay names the children that may be at work: those with no recorded ending.
func underWay(fold *record.Fold, runDir, child string) (dirs []string, err error) {
	calls, err := fold.UnrecordedCalls(runDir, child)
	for _, call := range calls {
		dirs = append(dirs, call.Dir())
	}
	for _, call := range fold.Calls {
		if call.Child != "" && call.Exit == nil {
			dirs = append(dirs, call.Child)
		}
	}
	for _, fanout := range fold.Fanouts {
		for i := range fanout.Items {
			if item := &fanout.Items[i]; item.State == record.ItemRunning {
				dirs = append(dirs, fanout.Dir(item))
			}
		}
	}
	return dirs, err
}
