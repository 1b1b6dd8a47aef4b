package progress

import (
	"path"
	"sync"

	"bot/internal/record"
)

// feed carries a run's events from its journal to a Tally. The journal's part
// is one append; the folding is done by whoever calls drain.
type feed struct {
	mu      sync.Mutex
	batches [][]record.Entry

	root Tally
	open map[string]*Tally // by run directory, from run_start to run_end
}

func newFeed(dir string) *feed {
	f := new(feed)
	f.open = map[string]*Tally{dir: &f.root}
	return f
}

func (f *feed) observe(entries []record.Entry) {
	f.mu.Lock()
	f.batches = append(f.batches, entries)
	f.mu.Unlock()
}

// drain folds what has arrived, and passes the root's events to visit.
func (f *feed) drain(visit func(record.Event)) {
	f.mu.Lock()
	batches := f.batches
	f.batches = nil
	f.mu.Unlock()
	for _, batch := range batches {
		for _, entry := range batch {
			if tally := f.tally(entry); tally != nil && tally.add(entry.Event) == nil && tally == &f.root {
				visit(entry.Event)
			}
		}
	}
}

func (f *feed) tally(entry record.Entry) *Tally {
	tally := f.open[entry.Run]
	switch entry.Event.(type) {
	case *record.RunStart:
		if tally == nil {
			return f.begin(entry.Run)
		}
	case *record.RunEnd:
		delete(f.open, entry.Run)
	}
	return tally
}

// begin opens a child, whose parent is the nearest open record above it.
func (f *feed) begin(dir string) *Tally {
	for above := path.Dir(dir); len(above) > 1; above = path.Dir(above) {
		if parent := f.open[above]; parent != nil {
			child := new(Tally)
			parent.adopt(dir[len(above)+1:], child)
			f.open[dir] = child
			return child
		}
	}
	return nil
}
