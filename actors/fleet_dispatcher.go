package actors

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"bot/internal/control"
	"bot/internal/files"
	"bot/internal/fleet"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

// Fleet is where a run's FANOUT items go.
type Fleet struct {
	Job *fleet.Job
	// Notify tells the operator what the run waits for. It must not block.
	Notify func(string)
	// Unclaimed is set by the time that Execute returns, if a worker may still send
	// the result of an item that the run stopped waiting for.
	Unclaimed bool
}

// dispatcher is a run's one link to its fleet. It stands between the treasurer
// and the journal, so whatever stops or pauses the run passes it, and becomes
// the workers' orders. It accepts one result for each item.
type dispatcher struct {
	supervision.Life
	family    *family
	next      *actor.PID // the journal
	job       *fleet.Job
	orders    fleet.Orders
	roster    fleet.Roster
	away      map[string]*awayItem // by key
	charged   record.Usage         // to the runs whose items were accepted
	unpacked  int
	abandoned bool // an item was settled without its result
	unkept    bool // a result was left in the broker
	gaveUp    *messages.Ending
	watch     fleetWatch
}

type awayItem struct {
	messages.Dispatch
	losses    fleet.Losses
	unpacking bool
}

func (d *dispatcher) Start() {
	d.job, d.away = d.family.Fleet.Job, map[string]*awayItem{}
}

// listen waits for the run's start, by when the services that it speaks to are there.
func (d *dispatcher) listen() {
	d.keepWatch()
	self, job := d.Self(), d.job
	d.Try(func(context.Context) error {
		return job.Listen(func(news any) { d.Send(self, news) })
	}, func(err error) {
		if err != nil {
			d.giveUp(fmt.Sprintf("the broker at %s cannot be listened to: %v", job.Address, err))
		}
	})
}

func (d *dispatcher) Handle(message any) {
	switch m := message.(type) {
	case messages.Dispatch:
		d.dispatch(m)
	case messages.Withdraw:
		d.withdraw(m.Ticket)
	case fleet.CheckIn:
		d.checkIn(m)
	case fleet.Claim:
		d.judge(m)
	case *fleet.Delivery:
		d.receive(m)
	default:
		d.overhear(m)
		d.Send(d.next, m)
	}
}

func (d *dispatcher) overhear(message any) {
	switch m := message.(type) {
	case messages.Halt:
		d.order(func(o *fleet.Orders) { o.Halt = &m.Ending.Outcome })
		d.Sleep(fleet.RecallPatience, func(error) {
			d.watch.recallOver = true
			d.finishRecall()
		})
	case messages.Drain:
		if d.orders.Drain == nil {
			d.order(func(o *fleet.Orders) { o.Drain = &m.Ending.Outcome })
		}
	case messages.Append:
		for _, fact := range m.Facts {
			switch event := fact.(type) {
			case *record.Steered:
				if event.Action == control.Pause || event.Action == control.Unpause {
					d.order(func(o *fleet.Orders) { o.Paused = event.Action == control.Pause })
				}
			case *record.RunStart:
				if m.Run == d.family.Dir {
					d.listen()
				}
			case *record.RunEnd:
				if m.Run == d.family.Dir {
					d.closeAccounts()
				}
			}
		}
	}
}

func (d *dispatcher) order(change func(*fleet.Orders)) {
	change(&d.orders)
	d.orders.Version++
	d.job.Order(d.orders)
}

// closeAccounts charges the root run with what no accepted record holds: the
// work of lost workers, and of items that ran twice.
func (d *dispatcher) closeAccounts() {
	d.family.Fleet.Unclaimed = d.unkept || d.abandoned && d.roster.Unaccounted()
	if lost := d.roster.Spent.Minus(d.charged); lost.Total > 0 {
		d.note(&record.FleetLoss{Usage: lost})
		d.Send(d.next, messages.Charge{Run: d.family.Dir, Usage: lost})
	}
}

func (d *dispatcher) note(event record.Event) {
	d.Send(d.next, messages.Append{Run: d.family.Dir, Facts: []record.Event{event}})
}

func (d *dispatcher) dispatch(m messages.Dispatch) {
	if d.gaveUp != nil {
		d.Answer(m.Ticket, messages.Done{Ending: *d.gaveUp})
		return
	}
	item, job := &awayItem{Dispatch: m}, d.job
	d.away[m.Item.Key] = item
	d.watch.queueing++
	d.Try(func(context.Context) error { return job.Queue(m.Item) }, func(err error) {
		if d.watch.queueing--; err != nil {
			d.giveUp(err.Error())
		}
	})
}

func (d *dispatcher) settle(item *awayItem, done messages.Done) {
	delete(d.away, item.Item.Key)
	d.Answer(item.Ticket, done)
}

// abandon settles an item without a result, unless one is being unpacked.
func (d *dispatcher) abandon(item *awayItem, ending messages.Ending) {
	if d.away[item.Item.Key] == item && !item.unpacking {
		d.abandoned = d.abandoned || ending.RunWide
		d.settle(item, messages.Done{Ending: ending})
	}
}

func (d *dispatcher) abandonAll(ending messages.Ending) {
	for _, item := range d.away {
		d.abandon(item, ending)
	}
}

// recalled settles an item that was cancelled; it ends as it was told to.
var recalled = messages.Ending{RunWide: true}

func (d *dispatcher) withdraw(ticket messages.Ticket) {
	if d.orders.Halt != nil {
		d.finishRecall()
		return
	}
	// A signal's Cancel can overtake its Halt.
	d.Sleep(fleet.RecallPatience/10, func(error) {
		if d.orders.Halt != nil {
			d.withdraw(ticket)
			return
		}
		for _, item := range d.away {
			if item.Ticket == ticket {
				d.abandon(item, recalled)
			}
		}
	})
}

// finishRecall stops waiting once every worker has sent back what it had.
func (d *dispatcher) finishRecall() {
	if d.watch.recallOver || d.orders.Halt != nil && d.roster.Muster(time.Now()).Serving == 0 {
		d.abandonAll(recalled)
	}
}

func (d *dispatcher) account(shift fleet.Shift) {
	if news := d.roster.Account(shift); news.Total > 0 || news.Cost() > 0 {
		d.Send(d.family.treasurer, messages.Spent{Usage: news})
	}
}

// checkIn answers a worker that would spend by asking for a permit itself. A
// budget that refuses it has by then drained the run, and changed the orders.
func (d *dispatcher) checkIn(c fleet.CheckIn) {
	d.account(c.Shift)
	d.roster.Attend(c, time.Now())
	if !c.Asking {
		c.Answer(d.orders)
		return
	}
	supervision.Ask(d, d.family.treasurer, supervision.Patient, func(ticket messages.Ticket) any {
		return messages.Append{Run: d.family.Dir, Purpose: messages.Spending, Ticket: ticket}
	}, func(messages.Permit, error) { c.Answer(d.orders) })
}

func (d *dispatcher) judge(c fleet.Claim) {
	item := d.away[c.Key]
	if item == nil || item.unpacking {
		c.Answer(fleet.Drop)
		return
	}
	verdict := d.roster.Judge(c, &item.losses, time.Now(), d.job.Uptime())
	if c.Answer(verdict); verdict == fleet.Drop {
		d.abandon(item, messages.Faulted(fmt.Errorf("%d workers were lost while they held this item, so it was not tried again; it may use up their memory or kill them", fleet.MaxLosses)))
	}
}

func (d *dispatcher) receive(result *fleet.Delivery) {
	d.account(result.Shift)
	d.watch.stirred = d.watch.stirred || result.Key != ""
	switch item := d.away[result.Key]; {
	case result.Key == "":
		d.roster.Leave(result.Shift)
		d.job.Settle(result)
		d.finishRecall()
	case item == nil && d.abandoned:
		d.unkept = true
	case item == nil:
		d.job.Settle(result)
	case item.unpacking: // it comes again, and then finds the item settled
	case result.Fault != "":
		d.job.Settle(result)
		d.abandon(item, messages.Faulted(fmt.Errorf("the worker %s cannot send the item's run directory: %s", result.Worker, result.Fault)))
	default:
		d.accept(item, result)
	}
}

func (d *dispatcher) accept(item *awayItem, result *fleet.Delivery) {
	item.unpacking = true
	d.unpacked++
	job, asked, aside := d.job, item.Dispatch, d.family.Dir+"/"+record.IncomingDir+"/"+strconv.Itoa(d.unpacked)
	unpack := func() (fleet.Verified, error) { return install(job, result, asked, aside) }
	then := func(verified fleet.Verified, err error) {
		if item.unpacking = false; err != nil {
			d.reject(item, result, err)
			return
		}
		d.job.Settle(result)
		end := verified.End
		d.charged = d.charged.Plus(end.Usage)
		d.Send(d.next, messages.Charge{Run: item.Parent, Usage: end.Usage})
		done := messages.Done{Ending: messages.Ending{Outcome: end.Outcome, At: end.At, RunWide: result.RunWide}, End: end}
		if output := verified.Output; output != nil {
			output.Path = item.Dir + "/" + output.Path
			done.Outputs = []record.Artifact{*output}
		}
		d.settle(item, done)
	}
	if result.Large() {
		supervision.Go(d, func(context.Context) (fleet.Verified, error) { return unpack() }, then)
	} else {
		supervision.Files(d, unpack, then)
	}
}

// reject fails an item whose result is unsound. If the trouble is this machine's,
// the run ends and the broker keeps the result for a resume.
func (d *dispatcher) reject(item *awayItem, result *fleet.Delivery, err error) {
	if fleet.IsLocalTrouble(err) {
		d.unkept = true
		d.giveUp(fmt.Sprintf("an item's result cannot be kept: %v", err))
		return
	}
	d.job.Settle(result)
	d.abandon(item, messages.Faulted(fmt.Errorf("the result from the worker %s was not accepted: %w", result.Worker, err)))
}

// install runs off the mailbox. A run directory reaches its place whole and
// verified, or not at all.
func install(job *fleet.Job, result *fleet.Delivery, asked messages.Dispatch, aside string) (verified fleet.Verified, err error) {
	if err = job.Unpack(result, aside); err == nil {
		verified, err = fleet.Verify(aside, asked.Start, asked.Flow)
	}
	if err == nil {
		if err = files.Mkdir(filepath.Dir(asked.Dir)); err == nil {
			err = os.Rename(aside, asked.Dir)
		}
	}
	if err != nil {
		_ = files.Remove(aside) // or else with its parent, at the run's end
	}
	return verified, err
}
