// Package prune removes old runs, and what runs left outside their directories.
package prune

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/home"
	"bot/internal/inspect"
	"bot/internal/record"
	"bot/internal/runindex"
	"bot/internal/scratch"
	"bot/internal/worktree"
)

// Rules choose the runs to remove. A run must meet every rule that is set.
type Rules struct {
	Names  []string
	Before *time.Time // it started before this
	Keep   int        // it is not among this many newest runs
}

// Plan is what a prune removes, and what it leaves although the rules chose it.
type Plan struct {
	Runs    []runindex.Row // newest first
	Kept    []Kept
	Scratch []string // of Runs, and of runs that are already gone
	Handles []string // $TMP links of runs that are not at work
	Sockets []string // by which those runs were steered

	home home.Home
}

// Kept is a chosen run that is not safe to remove.
type Kept struct {
	Run    string `json:"id"`
	Why    string `json:"why"` // live, locked, processes, worktree or donor
	Reason string `json:"reason"`
}

// Make plans a prune. It changes nothing.
func Make(h home.Home, rules Rules) (*Plan, error) {
	// Scratch is listed first: a run has its directory before its scratch, so
	// the scratch of a run that starts now is never taken for an orphan.
	scratches, handles := scratchByRun(h), scratch.Handles()
	names, err := h.RunNames()
	if err != nil {
		return nil, err
	}
	slices.Reverse(names)
	rows := runindex.SummarizeAll(h, names)
	plan, stays := &Plan{Kept: []Kept{}, Scratch: []string{}, Handles: []string{}, home: h}, map[string]bool{}
	newer := 0
	for _, row := range rows {
		if row.State == inspect.Running && row.StartedAt == "" {
			return nil, failure.Dependency("removal-busy", "the run %s is starting and may be resuming another; try again", row.ID)
		}
		if !rules.choose(newer, row) {
			stays[row.ID] = true
		} else if kept, busy := atWork(h, row.ID); busy {
			stays[row.ID], plan.Kept = true, append(plan.Kept, kept)
		} else if len(worktree.Left(h.Trees(row.ID))) > 0 {
			reason := "its worktrees may hold work that is on no branch; resume it, or remove " + h.Trees(row.ID)
			stays[row.ID], plan.Kept = true, append(plan.Kept, Kept{row.ID, "worktree", reason})
		} else if h.Held(row.ID) {
			stays[row.ID], plan.Kept = true, append(plan.Kept, Kept{row.ID, "donor", "a resume is reading it"})
		}
		if _, dated := home.StartOf(row.ID); dated {
			newer++
		}
	}
	plan.Kept = append(plan.Kept, spareDonors(rows, stays)...)
	plan.Runs = slices.DeleteFunc(rows, func(row runindex.Row) bool { return stays[row.ID] })
	for name, dir := range scratches {
		if !stays[name] && !h.Claimed(name) {
			plan.Scratch = append(plan.Scratch, dir)
		}
	}
	slices.Sort(plan.Scratch)
	plan.Handles = append(plan.Handles, staleHandles(h, handles)...)
	plan.Sockets = staleSockets(h)
	return plan, nil
}

// spareDonors adds to stays the donor of every resume that stays and has not
// succeeded, and so on back: such a resume may not have copied all of its work.
func spareDonors(rows []runindex.Row, stays map[string]bool) (spared []Kept) {
	byName := map[string]runindex.Row{}
	for _, row := range rows {
		byName[row.ID] = row
	}
	for _, resume := range rows {
		for stays[resume.ID] && resume.Cause != record.Success {
			donor, present := byName[resume.ContinuedFrom]
			if !present || stays[donor.ID] {
				break
			}
			spared = append(spared, Kept{donor.ID, "donor", "the resume " + resume.ID + " has not succeeded and may need its work"})
			stays[donor.ID], resume = true, donor
		}
	}
	return spared
}

func (r Rules) choose(newer int, row runindex.Row) bool {
	if newer < r.Keep || len(r.Names) > 0 && !slices.Contains(r.Names, row.ID) {
		return false
	}
	if _, dated := home.StartOf(row.ID); !dated && len(r.Names) == 0 {
		return false // someone's own folder, perhaps
	}
	started, known := row.Started()
	return r.Before == nil || known && started.Before(*r.Before)
}

func atWork(h home.Home, name string) (Kept, bool) {
	switch live, _ := h.Live(name); { // a lock that cannot be read is Claimed
	case live:
		return Kept{name, "live", "it is running"}, true
	case h.Claimed(name):
		return Kept{name, "locked", "nothing proves its lock dead; if the run is, remove " + h.RunDir(name) + ".lock"}, true
	case runindex.LeftProcesses(h, name):
		return Kept{name, "processes", "processes that it started may still be alive"}, true
	}
	return Kept{}, false
}

// scratchPattern is the scratch root, and what follows a run's name in this
// home's entries there.
func scratchPattern(h home.Home) (root, suffix string, ok bool) {
	entry, err := h.Scratch("")
	return filepath.Dir(entry), filepath.Base(entry), err == nil
}

func scratchByRun(h home.Home) map[string]string {
	root, suffix, ok := scratchPattern(h)
	if !ok {
		return nil
	}
	entries, _ := os.ReadDir(root) // scratch is a cache, and may be gone
	dirs := map[string]string{}
	for _, entry := range entries {
		if name, ours := strings.CutSuffix(entry.Name(), suffix); ours {
			dirs[name] = filepath.Join(root, entry.Name())
		}
	}
	return dirs
}

func staleHandles(h home.Home, handles []scratch.Tmp) (stale []string) {
	root, suffix, ok := scratchPattern(h)
	if !ok {
		return nil
	}
	for _, tmp := range handles {
		inside, beneath := strings.CutPrefix(tmp.Path, root+"/")
		entry, _, _ := strings.Cut(inside, "/")
		name, ours := strings.CutSuffix(entry, suffix)
		if !beneath || !ours {
			continue
		}
		if _, busy := atWork(h, name); !busy {
			stale = append(stale, tmp.Handle)
		}
	}
	return stale
}

// Apply removes what the plan lists. Runs leave the home whole, resumes before
// their donors, and whatever an interruption leaves the next Apply clears.
func (p *Plan) Apply() error {
	for _, row := range p.Runs {
		if err := p.home.Retire(row.ID); err != nil {
			return err
		}
		_ = files.Remove(p.home.Trees(row.ID)) // at most the notes on trees that are gone
	}
	var failed error
	for _, path := range slices.Concat(p.Handles, p.Sockets, p.Scratch, p.home.Retired()) {
		if err := files.Remove(path); failed == nil && err != nil && !errors.Is(err, fs.ErrNotExist) {
			failed = failure.Filesystem("the runs are out of the home, but not all of their files could be deleted: %w", err)
		}
	}
	return failed
}
