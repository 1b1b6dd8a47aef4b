package supervision

import (
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"bot/messages"
)

// ErrAbandoned is the result of a task that outlasted its patience after being
// interrupted. The work itself may still be going on.
var ErrAbandoned = errors.New("the work did not stop when asked, and was abandoned")

// Patience is how long an interrupted task is waited for.
type Patience struct{ cancelled, killed time.Duration }

var (
	// Impatient suits a wait that can simply be dropped.
	Impatient = Patience{}
	// Graceful suits work that obeys its context; it outlasts a process's grace.
	Graceful = Patience{750 * time.Millisecond, 100 * time.Millisecond}
	// Patient suits the disk: the record is worth waiting for, but not for ever.
	Patient = Patience{30 * time.Second, 5 * time.Second}
)

// task is anything that comes back to the mailbox as one Reply.
type task struct {
	then     func(any, error)
	patience Patience
	asked    *actor.PID // of a question
	timer    *time.Timer
	deadline time.Time
}

// Go runs work off the mailbox, under a context that an interruption cancels.
// work must touch nothing that the actor uses before then is called.
func Go[T any](b Living, work func(context.Context) (T, error), then func(T, error)) {
	l := b.life()
	ctx := l.context()
	l.system.turns.start(offload(l, Graceful, func() (T, error) { return work(ctx) }, then))
}

// Patiently is Go for work that guards what has been paid for, such as a commit,
// and so is waited for as the disk is.
func Patiently[T any](b Living, work func(context.Context) (T, error), then func(T, error)) {
	l := b.life()
	ctx := l.context()
	l.system.turns.start(offload(l, Patient, func() (T, error) { return work(ctx) }, then))
}

// Files runs file work off the mailbox, on a bounded number of goroutines.
func Files[T any](b Living, work func() (T, error), then func(T, error)) {
	l := b.life()
	l.system.files.add(offload(l, Patient, work, then))
}

// Cancellable is Files for work that obeys a context, such as an agent's own
// file tools.
func Cancellable[T any](b Living, work func(context.Context) (T, error), then func(T, error)) {
	l := b.life()
	ctx := l.context()
	l.system.files.add(offload(l, Graceful, func() (T, error) { return work(ctx) }, then))
}

// Try is Go for work with no value.
func (l *Life) Try(work func(context.Context) error, then func(error)) {
	Go(l, func(ctx context.Context) (none, error) { return none{}, work(ctx) }, valueless(then))
}

// Insist is Patiently for work with no value.
func (l *Life) Insist(work func(context.Context) error, then func(error)) {
	Patiently(l, func(ctx context.Context) (none, error) { return none{}, work(ctx) }, valueless(then))
}

// Do is Files for work with no value.
func (l *Life) Do(work func() error, then func(error)) {
	Files(l, func() (none, error) { return none{}, work() }, valueless(then))
}

type none struct{}

func valueless(then func(error)) func(none, error) { return func(_ none, err error) { then(err) } }

// Idle calls then when the actor is interrupted: one with nothing in flight
// would otherwise not notice.
func (l *Life) Idle(then func()) messages.Ticket {
	return expect(l, Impatient, func(none, error) { then() })
}

// Ask sends another actor the question that ask builds; then gets the answer.
func Ask[T any](b Living, to *actor.PID, patience Patience, ask func(messages.Ticket) any, then func(T, error)) messages.Ticket {
	l := b.life()
	ticket := expect(l, patience, then)
	l.tasks[ticket.ID].asked = to
	l.Send(to, ask(ticket))
	return ticket
}

// Answer replies to a question.
func (l *Life) Answer(ticket messages.Ticket, value any) {
	l.Send(ticket.From, messages.Reply{ID: ticket.ID, Value: value})
}

// Sleep calls then after d, or at once with an error if interrupted.
func (l *Life) Sleep(d time.Duration, then func(error)) messages.Ticket {
	ticket := expect(l, Impatient, valueless(then))
	if l.cancelled == nil {
		l.tasks[ticket.ID].timer = l.replyAfter(d, messages.Reply{ID: ticket.ID})
	}
	return ticket
}

// Forget drops a Sleep or a question; its continuation never runs.
func (l *Life) Forget(ticket messages.Ticket) { l.forget(ticket.ID) }

func offload[T any](l *Life, patience Patience, work func() (T, error), then func(T, error)) job {
	system, ticket := l.system, expect(l, patience, then)
	return func() (send func()) {
		reply := messages.Reply{ID: ticket.ID}
		defer func() {
			if r := recover(); r != nil {
				reply.Err = system.panicked(r)
			}
			send = func() { system.Send(ticket.From, reply) }
		}()
		reply.Value, reply.Err = work()
		return nil
	}
}

func expect[T any](l *Life, patience Patience, then func(T, error)) messages.Ticket {
	t := &task{patience: patience, then: func(value any, err error) {
		typed, _ := value.(T) // the zero value goes with an error
		then(typed, err)
	}}
	if l.tasks == nil {
		l.tasks = map[uint64]*task{}
	}
	l.lastTask++
	l.tasks[l.lastTask] = t
	if l.cancelled != nil {
		l.setDeadline(l.lastTask, t)
	}
	return messages.Ticket{From: l.Self(), ID: l.lastTask}
}

func (l *Life) context() context.Context {
	if l.work == nil {
		l.work, l.stopWork = context.WithCancel(context.Background())
	}
	if l.cancelled != nil {
		l.stopWork()
	}
	return l.work
}

func (l *Life) finishTask(reply messages.Reply) {
	// A late reply, to a task that was abandoned or forgotten, finds nothing.
	if t := l.forget(reply.ID); t != nil && l.phase != windingDown {
		t.then(reply.Value, reply.Err)
	}
}

func (l *Life) forget(id uint64) *task {
	t := l.tasks[id]
	if t != nil && t.timer != nil {
		t.timer.Stop()
	}
	delete(l.tasks, id)
	return t
}

func (l *Life) setDeadlines() {
	for id, t := range l.tasks {
		l.setDeadline(id, t)
	}
}

func (l *Life) setDeadline(id uint64, t *task) {
	wait := t.patience.cancelled
	if l.killed {
		wait = t.patience.killed
	}
	deadline := time.Now().Add(wait)
	if !t.deadline.IsZero() && t.deadline.Before(deadline) {
		return
	}
	if t.timer != nil {
		t.timer.Stop()
	}
	t.deadline, t.timer = deadline, l.replyAfter(wait, messages.Reply{ID: id, Err: ErrAbandoned})
}

func (l *Life) replyAfter(d time.Duration, reply messages.Reply) *time.Timer {
	system, self := l.system, l.Self()
	return time.AfterFunc(d, func() { system.Send(self, reply) })
}
