package actors

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/scratch"
	"bot/internal/tools"
	"bot/supervision/process"
	"bot/supervision/sandbox"
)

// site is where one repeat of a stage works, shared with the stage's children.
// It never changes.
type site struct {
	node     *assembly.Stage // a chooser's has only its Agent
	choices  []string        // a chooser's alternatives
	asks     bool            // it ends a LOOP that has a question
	options  assembly.Options
	subflows []*assembly.Flow
	pwd      string
	scratch  scratch.Stage
	scope    *process.Scope
}

func newSite(f *frame, node *assembly.Stage, at record.At) *site {
	s := &site{
		node:    node,
		options: node.Options(f.isRoot()),
		pwd:     f.workdir,
		scratch: scratch.NewStage(scratch.Dir(f.Scratch, f.path(at.RepeatDir())), node.Ext, f.sharedTmp),
		scope:   f.Spawner.NewScope(),
	}
	if node.Run == nil {
		s.subflows = node.Subflows(f.depth)
	}
	if node.Workdir != "" {
		s.pwd = filepath.Join(f.workspace, node.Workdir)
	}
	s.scope.Cell = f.Sandbox.Cell(f.workspace, s.pwd, s.scratch.Own()...)
	if f.tree != nil && f.workspace != f.tree.Path {
		s.scope.Cell = s.scope.Cell.Below(f.tree.Path)
	}
	return s
}

// confined runs off the mailbox. It is for work on paths that the agent could
// have chosen or turned into links, and holds it to the stage's sandbox.
func confined[T any](s *site, work func() (T, error)) (T, error) {
	return sandbox.Within(s.scope.Cell, work)
}

func (s *site) isChooser() bool { return s.choices != nil }

// slots gives the stage's own slots. tmp is the handle for the agent, and the
// backing path for everything else.
func (s *site) slots(tmp string) []tools.Slot {
	slots := []tools.Slot{
		{Name: "PWD", Value: s.pwd},
		{Name: "INPUT", Value: s.scratch.Input},
		{Name: "TMP", Value: tmp},
		{Name: "TMPDIR", Value: tmp},
		{Name: "SKILLS", Value: s.scratch.Skills},
	}
	if !s.isChooser() {
		slots = append(slots, tools.Slot{Name: "OUTPUT", Value: s.scratch.Output})
	}
	if len(s.subflows) > 0 {
		slots = append(slots, tools.Slot{Name: "SUBFLOWS", Value: s.scratch.Subflows})
	}
	return slots
}

func withSlots(environ []string, slots []tools.Slot) []string {
	environ = slices.Grow(slices.Clip(environ), len(slots))
	for _, slot := range slots {
		environ = append(environ, slot.Name+"="+slot.Value)
	}
	return environ
}

func (s *site) outputPath(f *frame, at record.At) string {
	return f.path(at.AttemptDir() + "/output" + s.node.Ext)
}

// keepOutput copies $OUTPUT into an attempt's directory. It gives nil if there is none.
func (s *site) keepOutput(f *frame, at record.At) (*record.Artifact, error) {
	source, err := confined(s, func() (files.Source, error) { return files.Open(s.scratch.Output) })
	if isMissing(err) {
		return nil, nil //nolint:nilnil // no output is no error
	}
	if err != nil {
		return nil, err
	}
	path := s.outputPath(f, at)
	digest, err := source.SaveAs(path, 0o666)
	if err != nil {
		return nil, err
	}
	return &record.Artifact{Name: s.node.Name, Ext: s.node.Ext, Path: path, SHA256: digest.SHA256, Bytes: digest.Bytes}, nil
}

// isMissing reports that no readable file was left at a path, whatever else was.
func isMissing(err error) bool {
	return slices.ContainsFunc([]error{fs.ErrNotExist, fs.ErrPermission, files.ErrNotRegular, syscall.ELOOP, syscall.ENXIO, syscall.ENOTDIR},
		func(missing error) bool { return errors.Is(err, missing) })
}
