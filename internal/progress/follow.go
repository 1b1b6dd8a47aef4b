package progress

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"

	"bot/internal/failure"
	"bot/internal/record"
)

// maxNesting is far beyond any run's, and stops a directory made to go on.
const maxNesting = 32

// Follower keeps a Tally up with the files of a run. It holds none of them open.
type Follower struct {
	Tally
	// Visit, if set, is given each event of the followed record once.
	Visit func(record.Event)

	runDir, dir string
	offset      int64
	followers   map[string]*Follower // of Tally.children
	calls       []*record.SubflowCall
}

// Follow follows the record of a run, or of the child whose directory is named
// relative to it.
func Follow(runDir, child string) *Follower { return &Follower{runDir: runDir, dir: child} }

// Poll reads what has been written since the last call. It fails only for the
// followed record: a child that cannot be read adds nothing to the counts.
func (f *Follower) Poll() error {
	err := f.poll(0)
	if errors.As(err, new(*record.InvalidError)) {
		// Read from its start, the record gives the true number of its bad line.
		if _, whole := record.Load(f.runDir, f.dir); whole != nil {
			return whole
		}
	}
	return err
}

func (f *Follower) poll(nesting int) error {
	if err := f.read(); err != nil || f.Complete() || nesting == maxNesting {
		return err
	}
	for _, call := range f.calls { // ended unseen, and summed nowhere in this record
		child := Follow(f.runDir, path.Join(f.dir, call.Child))
		if known := f.followers[call.Child]; known != nil {
			child = known
		}
		if child.poll(nesting+1) == nil {
			f.called = f.called.Plus(child.Spent())
		}
	}
	before := f.followers
	f.calls, f.followers, f.children = nil, map[string]*Follower{}, nil
	for _, dir := range f.unsummed() {
		child := before[dir]
		if child == nil {
			child = Follow(f.runDir, path.Join(f.dir, dir))
		}
		f.followers[dir] = child
		if child.Complete() || child.poll(nesting+1) == nil {
			f.adopt(dir, &child.Tally)
		}
	}
	return nil
}

func (f *Follower) read() error {
	file, err := record.Open(f.runDir, f.dir)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return failure.Filesystem("read the record: %w", err)
	case info.Size() < f.offset:
		return failure.Integrity("record-invalid", "the record became shorter while it was being read")
	case info.Size() == f.offset:
		return nil
	}
	f.children = nil // so that note sums no child by what it had said at the last poll
	return f.Consume(record.NewReader(io.NewSectionReader(file, f.offset, info.Size()-f.offset)), func(line record.Line) error {
		f.offset += int64(len(line.Raw)) + 1
		f.note(line.Event)
		if call, ok := line.Event.(*record.SubflowCall); ok && call.Via != "fanout" && call.Child == call.ChildDir(call.Call) && fs.ValidPath(call.Child) {
			f.calls = append(f.calls, call)
		}
		if f.Visit != nil {
			f.Visit(line.Event)
		}
		return nil
	})
}

// unsummed names the children that have begun and whose end the record lacks.
func (f *Follower) unsummed() (dirs []string) {
	for _, fanout := range f.Fanouts {
		for i, left := 0, fanout.Count(record.ItemRunning); left > 0; i++ {
			if item := &fanout.Items[i]; item.State == record.ItemRunning {
				dirs, left = append(dirs, fanout.Dir(item)), left-1
			}
		}
	}
	calls, _ := f.UnrecordedCalls(f.runDir, f.dir) // what cannot be listed adds nothing
	for _, call := range calls {
		dirs = append(dirs, call.Dir())
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !fs.ValidPath(dir) })
}
