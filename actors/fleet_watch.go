package actors

import (
	"context"
	"fmt"
	"time"

	"bot/internal/fleet"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

// Counted in beats, so that time spent suspended is no one's absence.
const (
	quietBeats = 3  // without a worker, before the run says so
	idleBeats  = 15 // with workers that hold nothing, which outlasts any lease
)

// fleetWatch is what the dispatcher knows of a fleet that is not working.
type fleetWatch struct {
	deserted, idle, barren int  // beats in a row with no worker, none at work, and no result
	stirred                bool // a result came in this beat
	queueing               int  // items on their way to the broker
	said                   string
	recallOver             bool
}

// keepWatch sees to it that no wait for the fleet is both silent and endless.
func (d *dispatcher) keepWatch() {
	d.Sleep(fleet.Beat, func(interrupted error) {
		if interrupted == nil {
			d.auditQueue()
			d.say(d.look())
			d.keepWatch()
		}
	})
}

// look gives what the run is waiting for, or "".
func (d *dispatcher) look() string {
	w, muster := &d.watch, d.roster.Muster(time.Now())
	switch {
	case len(d.away) == 0 || w.stirred || muster.Holding > 0:
		w.deserted, w.idle, w.stirred = 0, 0, false
		return ""
	case muster.Serving > 0:
		w.deserted = 0
		return d.lookAtIdlers()
	}
	w.deserted++
	patience, missing, mend := d.job.Terms.Patience, "a worker", fmt.Sprintf("start one with `bot worker --fleet %s`", d.job.Address)
	switch {
	case d.job.Uptime() == 0:
		missing, mend = "the broker", fmt.Sprintf("it cannot be reached at %s", d.job.Address)
	case muster.Refusal != "":
		mend = muster.Refusal
	}
	switch {
	case time.Duration(w.deserted)*fleet.Beat >= patience:
		d.giveUp(fmt.Sprintf("the run waited %s for %s; %s", patience, missing, mend))
	case w.deserted < quietBeats:
	case d.orders.Drain != nil && d.job.Uptime() > quietBeats*fleet.Beat:
		d.abandonAll(messages.Ending{Outcome: *d.orders.Drain, RunWide: true})
	default:
		return fmt.Sprintf("waiting up to %s for %s; %s", patience, missing, mend)
	}
	return ""
}

func (d *dispatcher) lookAtIdlers() string {
	w, job := &d.watch, d.job
	if w.idle++; w.idle < idleBeats {
		return ""
	}
	if w.queueing > 0 {
		return fmt.Sprintf("waiting up to %s for the broker to take the items; its storage may be full", job.Terms.Patience)
	}
	return "waiting for a worker to have room; `bot fleet status` shows what they are doing"
}

// auditQueue asks, when nothing has come back for a while, whether the broker
// still has what it was given.
func (d *dispatcher) auditQueue() {
	w, job := &d.watch, d.job
	if w.barren++; w.stirred || len(d.away) == 0 {
		w.barren = 0
	}
	if w.barren < idleBeats || w.barren%quietBeats != 0 {
		return
	}
	allQueued := w.queueing == 0
	supervision.Go(d, func(context.Context) (bool, error) { return job.Lost(allQueued), nil }, func(lost bool, _ error) {
		if lost && w.barren >= idleBeats && !w.stirred && len(d.away) > 0 {
			d.giveUp(fmt.Sprintf("the broker at %s has lost the run's queue; give it a store directory that lasts", job.Address))
		}
	})
}

func (d *dispatcher) say(reason string) {
	if reason == d.watch.said {
		return
	}
	d.watch.said = reason
	d.note(&record.FleetWait{Reason: d.family.reason(reason)})
	if reason != "" {
		d.family.Fleet.Notify(reason)
	}
}

// giveUp ends the run as a provider that is given up does: resumably, whatever
// max-failed says.
func (d *dispatcher) giveUp(reason string) {
	ending := messages.Broken(record.Fault, reason).ForTheRun()
	d.gaveUp = &ending
	d.Send(d.family.journal, messages.Drain{Ending: ending})
	d.abandonAll(ending)
}
