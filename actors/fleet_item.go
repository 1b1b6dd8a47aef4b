package actors

import (
	"path/filepath"
	"strconv"

	"bot/internal/fleet"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

// placed gives the actor for an item's run: the run itself, or in a fleet one
// that stands in for it.
func (f *frame) placed(child *run) supervision.Behavior {
	if f.Fleet == nil {
		return child
	}
	return &remoteRun{member: member{frame: f}, child: child}
}

// remoteRun has a worker make a child run, and reports that run's Done.
type remoteRun struct {
	member
	child *run
}

func (r *remoteRun) Start() {
	if ending, cancelled := r.Cancelled(); cancelled {
		r.recordHere(ending)
		return
	}
	c := r.child
	call, _ := strconv.Atoi(c.start.Run)               // a child is named by its number
	workdir, _ := filepath.Rel(c.workspace, c.workdir) // both are absolute
	item := fleet.Item{Key: c.dir[len(r.Dir)+1:], Call: call, Flow: c.flow.Dir, Depth: c.depth, Workdir: workdir, Request: c.content}
	supervision.Ask(r, r.dispatcher, supervision.Patient, func(ticket messages.Ticket) any {
		return messages.Dispatch{Ticket: ticket, Item: item, Dir: c.dir, Parent: r.dir, Flow: c.flow, Start: c.start}
	}, func(done messages.Done, err error) {
		switch ending, stopped := r.setback(err); {
		case done.End != nil:
			r.Report(done)
		case stopped:
			r.recordHere(ending)
		default:
			r.recordHere(done.Ending)
		}
	})
}

// recordHere gives an item that no worker answered for a record with no stage,
// so that its parent's record names a real run.
func (r *remoteRun) recordHere(ending messages.Ending) {
	ending.At = record.At{}
	r.child.foregone = &ending
	r.Spawn(r.child, r.Report)
}
