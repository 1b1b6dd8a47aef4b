package actors

import (
	"context"
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"bot/internal/files"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

const (
	syncInterval = time.Second
	// factPatience is how long facts that nobody waits for may wait for a permit to
	// share its write.
	factPatience = 5 * time.Millisecond
)

// journal writes every record of a run's family, in one order. Its answer is the
// permit to start anything, so nothing starts once it knows of a signal.
type journal struct {
	supervision.Life
	rootDir string
	observe func([]record.Entry)

	root    *actor.PID
	books   map[string]*book // by run directory, from run_start to run_end
	halted  *messages.Ending
	drained *messages.Ending

	writer                     record.Writer
	next                       batch
	writing, syncing, unsynced bool
	timed                      bool // a write is due within factPatience
}

// batch is what gathers while the write before it is in flight.
type batch struct {
	entries []record.Entry
	answers []answer
	closes  bool // holds the root's run_end
	overdue bool
}

type answer struct {
	to      messages.Ticket
	run     string
	purpose messages.Purpose
	permit  messages.Permit
}

func (j *journal) Start() { j.books = map[string]*book{} }

func (j *journal) Handle(message any) {
	switch m := message.(type) {
	case messages.Append:
		j.append(m)
	case messages.Charge:
		if b := j.books[m.Run]; b != nil {
			b.usage = b.usage.Plus(m.Usage)
		}
	case messages.Halt:
		j.halt(m.Ending)
	case messages.Drain:
		if j.drained == nil {
			j.drained = &m.Ending
		}
	}
	j.flush()
}

func (j *journal) append(m messages.Append) {
	a := answer{to: m.Ticket, run: m.Run, purpose: m.Purpose}
	for _, fact := range m.Facts {
		switch event := fact.(type) {
		case *record.RunStart:
			j.books[m.Run] = &book{parent: j.books[m.Parent], totalDue: record.SoFarEvery}
			if m.Run == j.rootDir {
				j.root = m.Ticket.From
			}
		case *record.RunEnd:
			a.permit.End = event
		}
		j.enter(m.Run, fact)
	}
	if a.permit.Refusal = j.refusal(m.Purpose); a.permit.Refusal == nil && m.Start != nil {
		j.enter(m.Run, m.Start)
		a.permit.Announced = true
	}
	if m.Ticket.From != nil {
		j.next.answers = append(j.next.answers, a)
	}
}

func (j *journal) refusal(purpose messages.Purpose) *messages.Ending {
	switch {
	case purpose == messages.Nothing:
		return nil
	case j.halted != nil:
		return j.halted
	case purpose == messages.Spending:
		return j.drained
	}
	return nil
}

// enter stamps an event and queues it. A closed record takes nothing more.
func (j *journal) enter(run string, event record.Event) {
	b := j.books[run]
	if b == nil {
		return
	}
	b.account(event)
	switch e := event.(type) {
	case *record.StageEnd:
		j.explain(run, e.Cause)
	case *record.RunEnd:
		j.explain(run, e.Cause)
		j.close(run, e)
	}
	b.seq++
	*event.Head() = record.Header{TS: record.Stamp(time.Now()), Event: event.Kind(), Seq: b.seq, SoFar: b.soFar(event)}
	j.next.entries = append(j.next.entries, record.Entry{Run: run, Event: event})
}

// explain writes the signal into a record before the first ending that it
// causes there. A child that finishes regardless keeps its own ending.
func (j *journal) explain(run string, cause record.Cause) {
	if b := j.books[run]; cause == record.Signalled && b != nil && !b.signalled {
		b.signalled = true
		j.enter(run, &record.Signal{Signal: j.halted.Exit - record.SignalExit(0), Name: j.halted.Reason})
	}
}

func (j *journal) close(run string, end *record.RunEnd) {
	b := j.books[run]
	if b.signalled || b.parent == nil && j.halted != nil {
		end.Outcome = j.halted.Outcome
	}
	end.Usage = b.usage
	if b.parent != nil {
		b.parent.usage = b.parent.usage.Plus(b.usage)
	}
	delete(j.books, run)
	j.next.closes = j.next.closes || run == j.rootDir
}

// halt refuses every later permit. Only a signal displaces an earlier halt.
func (j *journal) halt(ending messages.Ending) {
	if j.halted == nil || ending.Cause == record.Signalled && j.halted.Cause != record.Signalled {
		j.halted = &ending
		j.explain(j.rootDir, ending.Cause)
	}
}

func (j *journal) flush() {
	if len(j.next.answers) == 0 && !j.next.overdue {
		j.flushSoon()
		return
	}
	if j.writing {
		return
	}
	b := j.next
	j.next, j.writing = batch{}, true
	if len(b.entries) == 0 {
		j.flushed(b, nil)
		return
	}
	// Not on the file pool: a permit must not queue behind other file work.
	j.Try(func(context.Context) error { return j.write(b) }, func(err error) { j.flushed(b, err) })
}

func (j *journal) flushSoon() {
	if j.timed || len(j.next.entries) == 0 {
		return
	}
	j.timed = true
	j.Sleep(factPatience, func(error) {
		j.timed, j.next.overdue = false, len(j.next.entries) > 0
		j.flush()
	})
}

// write runs off the mailbox, one batch at a time.
func (j *journal) write(b batch) error {
	if err := j.writer.Write(b.entries); err != nil {
		return err
	}
	if j.observe != nil {
		j.observe(b.entries)
	}
	if b.closes {
		return j.syncRoot()
	}
	return nil
}

func (j *journal) flushed(b batch, err error) {
	j.writing = false
	if err != nil {
		j.fail(err)
	}
	for _, a := range b.answers {
		if a.permit.Refusal == nil && a.purpose != messages.Nothing {
			a.permit.Refusal = j.halted // it may have come during the write
		}
		if j.writer.Behind(a.run) || err != nil && b.closes {
			a.permit = messages.Permit{Refusal: j.halted}
		}
		j.Answer(a.to, a.permit)
	}
	j.unsynced = !b.closes
	j.syncSoon()
	j.flush()
}

func (j *journal) fail(err error) {
	j.halt(messages.Faulted(fmt.Errorf("the record cannot be written: %w", err)).ForTheRun())
	j.Send(j.root, messages.Cancel{Ending: *j.halted})
}

// syncSoon syncs the root record beside the writes, so that permits do not wait for it.
func (j *journal) syncSoon() {
	if j.syncing || !j.unsynced {
		return
	}
	j.syncing = true
	j.Sleep(syncInterval, func(interrupted error) {
		if interrupted != nil {
			return
		}
		j.unsynced = false
		j.Do(j.syncRoot, func(err error) {
			if j.syncing = false; err != nil {
				j.fail(err)
			}
			j.syncSoon()
		})
	})
}

func (j *journal) syncRoot() error { return files.Sync(j.rootDir + "/" + record.FileName) }
