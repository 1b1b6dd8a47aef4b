// Package supervision is the lifecycle that every actor shares: one job, one
// Done, cancellation at any moment, and no way to hold a run open.
package supervision

import (
	"context"
	"fmt"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"

	"bot/messages"
)

// Behavior is an actor's own logic. It embeds Life, gets its job as fields, and
// runs only on its mailbox, so it needs no locks and must never block.
type Behavior interface {
	Living
	Start()
}

// Living is anything that embeds Life.
type Living interface{ life() *Life }

// Handler is a Behavior that takes messages beyond the shared protocol.
type Handler interface{ Handle(message any) }

// Settler is a Behavior with closing work. Settle runs once, when nothing else
// is in flight, and must lead to Report. It also runs after a panic.
type Settler interface{ Settle(messages.Ending) }

// Leaver is a Behavior that holds something of another actor's. Leave runs just
// before Done is sent, however the actor ended.
type Leaver interface{ Leave() }

type phase uint8

const (
	working     phase = iota
	windingDown       // waiting for children and tasks, whose results are dropped
	settling
	reported
)

// Life carries an actor from Start to its one Done.
type Life struct {
	behavior Behavior
	system   *System
	actor    actor.Context
	report   func(messages.Done)

	phase     phase
	ending    messages.Ending
	cancelled *messages.Ending
	killed    bool

	children map[*actor.PID]func(messages.Done)
	tasks    map[uint64]*task
	lastTask uint64
	work     context.Context //nolint:containedctx // shared by the tasks in flight
	stopWork context.CancelFunc
}

func (l *Life) life() *Life { return l }

// Receive is protoactor's entry point. A panic ends this actor with a fault.
func (l *Life) Receive(c actor.Context) {
	l.actor = c
	l.guard(func() { l.dispatch(c.Message()) })
	if l.phase == windingDown && len(l.children)+len(l.tasks) == 0 {
		l.guard(l.settle)
	}
}

func (l *Life) dispatch(message any) {
	if l.phase == reported {
		return
	}
	switch m := message.(type) {
	case *actor.Started:
		l.behavior.Start()
	case actor.SystemMessage, actor.AutoReceiveMessage:
		// Terminated overtakes a child's last message, so only Done counts.
	case messages.Reply:
		l.finishTask(m)
	case messages.Done:
		l.finishChild(m)
	case messages.Cancel:
		l.Cancel(m.Ending)
	case messages.Kill:
		l.Kill()
	default:
		if h, ok := l.behavior.(Handler); ok {
			h.Handle(message)
		}
	}
}

func (l *Life) guard(step func()) {
	defer func() {
		r := recover()
		if r == nil {
			return
		}
		fault := messages.Faulted(l.system.panicked(r))
		if l.phase < settling {
			l.End(fault)
			return
		}
		l.Report(messages.Done{Ending: fault})
	}()
	step()
}

// Self is this actor's address.
func (l *Life) Self() *actor.PID { return l.actor.Self() }

// Send posts a message to another actor.
func (l *Life) Send(to *actor.PID, message any) { l.system.Send(to, message) }

// Tell posts a message to this actor's parent.
func (l *Life) Tell(message any) { l.Send(l.actor.Parent(), message) }

// Working reports that the actor has not begun to end.
func (l *Life) Working() bool { return l.phase == working }

// Spawn starts a child; then gets its Done. A child of a cancelled actor is
// cancelled from birth.
func (l *Life) Spawn(child Behavior, then func(messages.Done)) *actor.PID {
	system, parent := l.system, l.Self()
	props := system.props(child, func(done messages.Done) { system.Send(parent, done) })
	child.life().cancelled, child.life().killed = l.cancelled, l.killed
	pid := l.actor.Spawn(props)
	if l.children == nil {
		l.children = map[*actor.PID]func(messages.Done){}
	}
	l.children[pid] = then
	return pid
}

func (l *Life) finishChild(done messages.Done) {
	then := l.children[done.From]
	delete(l.children, done.From)
	if then != nil && l.phase != windingDown {
		then(done)
	}
}

// Cancelled gives the ending that this actor was cancelled with, if it was.
func (l *Life) Cancelled() (messages.Ending, bool) {
	if l.cancelled == nil {
		return messages.Ending{}, false
	}
	return *l.cancelled, true
}

// Cancel interrupts what is in flight and whatever starts later. The first
// ending stands.
func (l *Life) Cancel(ending messages.Ending) {
	if l.cancelled == nil {
		l.cancelled = &ending
		l.Interrupt(ending)
	}
}

// Interrupt cancels the children and tasks in flight. Each still comes back.
func (l *Life) Interrupt(ending messages.Ending) {
	for child := range l.children {
		l.Send(child, messages.Cancel{Ending: ending})
	}
	if l.stopWork != nil {
		l.stopWork()
		l.work, l.stopWork = nil, nil
	}
	for id, t := range l.tasks {
		if t.asked != nil {
			l.Send(t.asked, messages.Withdraw{Ticket: messages.Ticket{From: l.Self(), ID: id}})
		}
	}
	l.setDeadlines()
}

// Kill shortens the wait for cancelled work, here and beneath.
func (l *Life) Kill() {
	if l.killed {
		return
	}
	l.killed = true
	for child := range l.children {
		l.Send(child, messages.Kill{})
	}
	l.setDeadlines()
}

// End interrupts what is in flight, waits for it, and then settles.
func (l *Life) End(ending messages.Ending) {
	if l.phase == working {
		l.phase, l.ending = windingDown, ending
		l.Interrupt(ending)
	}
}

func (l *Life) settle() {
	l.phase = settling
	if s, ok := l.behavior.(Settler); ok {
		s.Settle(l.ending)
		return
	}
	l.Report(messages.Done{Ending: l.ending})
}

// Report sends the parent this actor's one Done, and stops it.
func (l *Life) Report(done messages.Done) {
	if l.phase == reported {
		return
	}
	l.phase = reported
	if l.stopWork != nil {
		l.stopWork()
	}
	for id := range l.tasks {
		l.forget(id)
	}
	if leaver, ok := l.behavior.(Leaver); ok {
		leaver.Leave()
	}
	done.From = l.Self()
	if entry := l.system.log.Check(zap.DebugLevel, "done"); entry != nil {
		entry.Write(zap.String("actor", fmt.Sprintf("%T", l.behavior)), zap.String("pid", done.From.Id), zap.String("cause", string(done.Cause)))
	}
	l.report(done)
	l.actor.Stop(done.From)
}
