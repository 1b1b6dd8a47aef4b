package fleet

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"bot/internal/record"
)

// Crew runs the items of one job on a worker. It is safe for concurrent use.
type Crew interface {
	// Run returns when the item has ended. Its directory is the caller's to remove.
	Run(Item) Ran
	Obey(Orders)
	// Close follows the last Run, and leaves no process or file.
	Close()
}

// Ran is how an item went.
type Ran struct {
	Dir string // "" if it has no whole record
	record.Outcome
	RunWide bool // its ending is no verdict on the work
}

// Worker serves every job of a broker that it can.
type Worker struct {
	Broker        *Broker
	Name, Version string
	Width         int
	// Hire readies this machine for a job, or says why it cannot serve it.
	Hire func(*Post) (Crew, error)
	Log  func(format string, args ...any)

	slots   *slots
	suspect chan struct{} // held while an item that has cost two workers runs
	done    atomic.Int64

	mu     sync.Mutex
	posts  map[JobID]*Post
	atWork sync.WaitGroup
}

// Serve takes items until taking ends, and lets them run until running ends. It
// returns when each has been delivered or handed back.
func (w *Worker) Serve(taking, running context.Context) error {
	w.slots, w.suspect, w.posts = newSlots(w.Width), make(chan struct{}, 1), map[JobID]*Post{}
	_, err := w.Broker.conn.Subscribe(jobsSubject, func(m *nats.Msg) {
		if a := (announcement{}); json.Unmarshal(m.Data, &a) == nil {
			w.hear(taking, running, a)
		}
	})
	if err == nil {
		_, err = w.Broker.conn.Subscribe(workersSubject, func(m *nats.Msg) { _ = m.Respond(encode(w.status(taking))) })
	}
	if err == nil {
		err = w.Broker.conn.FlushTimeout(roundTrip)
	}
	if err != nil {
		return w.Broker.unreachable(err)
	}
	w.Log("%s takes up to %d items at once from %s", w.Name, w.Width, w.Broker.Address)
	<-taking.Done()
	w.mu.Lock() // no job is joined after this
	w.Log("stopping, with %d items in hand", w.slots.used())
	w.mu.Unlock()
	w.atWork.Wait()
	return nil
}

func (w *Worker) hear(taking, running context.Context, a announcement) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := a.Terms.Job
	if p := w.posts[id]; p != nil {
		p.hear(a.Orders)
		return
	}
	if taking.Err() != nil || a.Orders.Halt != nil || a.Orders.Over {
		return
	}
	p := newPost(w, a)
	w.posts[id] = p
	w.atWork.Go(func() {
		p.serve(taking, running)
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.posts, id)
	})
}

// share is how many items one job may ask for now, so that several take turns.
func (w *Worker) share(free int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return max(free/max(len(w.posts), 1), 1)
}

func (w *Worker) status(taking context.Context) WorkerStatus {
	w.mu.Lock()
	defer w.mu.Unlock()
	status := WorkerStatus{
		Name: w.Name, Version: w.Version, Width: w.Width, Running: w.slots.used(), Done: int(w.done.Load()),
		Stopping: taking.Err() != nil, Refusals: []string{},
	}
	for id, p := range w.posts {
		if refusal := p.report().Refusal; refusal != "" {
			status.Refusals = append(status.Refusals, string(id)+": "+refusal)
		}
	}
	slices.Sort(status.Refusals)
	return status
}

// slots is a worker's width. A job asks the broker for items while there is room
// and reserves none, so one with an empty queue keeps no other waiting.
type slots struct {
	running chan struct{}

	mu    sync.Mutex
	taken int // items in hand, whether they run or wait
	freed chan struct{}
}

func newSlots(width int) *slots {
	return &slots{running: make(chan struct{}, width), freed: make(chan struct{})}
}

func (s *slots) used() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken
}

// room waits until there is some, and says how much; 0 if ctx ends first.
func (s *slots) room(ctx context.Context) int {
	for ctx.Err() == nil {
		s.mu.Lock()
		free, freed := cap(s.running)-s.taken, s.freed
		s.mu.Unlock()
		if free > 0 {
			return free
		}
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	return 0
}

func (s *slots) add(items int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken += items; items < 0 {
		close(s.freed)
		s.freed = make(chan struct{})
	}
}
