package actors

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/asynkron/protoactor-go/actor"

	"bot/assembly"
	"bot/internal/control"
	"bot/internal/fleet"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

// Workshop is what all the jobs of one worker share: the actor system, and one
// governor, so that a provider's limits are met once and not by every job.
type Workshop struct {
	system   *supervision.System
	governor *actor.PID
}

// NewWorkshop starts a worker's governor. broken is told if that ever stops.
func NewWorkshop(system *supervision.System, places Places, broken func(error)) *Workshop {
	g := &governor{requests: quota{places.Requests}, processes: quota{places.Processes}, gates: quota{places.Gates}, agents: quota{places.Agents}, shared: true}
	return &Workshop{system, system.Start(g, func(done messages.Done) { broken(fmt.Errorf("the governor stopped: %s", done.Reason)) })}
}

// Crew is one job's family on a worker. Its root is a foreman in place of a run,
// and a meter stands in for the coordinator's treasurer.
type Crew struct {
	system   *supervision.System
	foreman  *actor.PID
	services []*actor.PID
	gone     chan struct{}
}

// Hire starts the actors for a job. The setup's directory holds the assembly.
func (w *Workshop) Hire(setup *Setup, post *fleet.Post) *Crew {
	f, c := newFamily(setup), &Crew{system: w.system, gone: make(chan struct{})}
	w.system.Send(w.governor, messages.Forgive{})
	lost := make(chan error, 3)
	serve := func(name string, service supervision.Behavior) *actor.PID {
		pid := w.system.Start(service, func(done messages.Done) { lost <- fmt.Errorf("the %s stopped: %s", name, done.Reason) })
		c.services = append(c.services, pid)
		return pid
	}
	written := serve("journal", &journal{rootDir: f.Dir})
	metered := serve("meter", &meter{journal: written, post: post})
	f.governor, f.journal = w.governor, serve("helm", &helm{next: metered, rootDir: f.Dir, plan: f.Plan})
	root := &frame{family: f, dir: f.Dir, flow: f.Plan.Entry, depth: assembly.RootDepth, workspace: f.Plan.Workdir, workdir: f.Plan.Workdir}
	c.foreman = w.system.Start(&foreman{member: member{frame: root}}, func(messages.Done) { close(c.gone) })
	go func() {
		select {
		case err := <-lost:
			c.Obey(fleet.Orders{Halt: new(messages.Faulted(err).Outcome)})
			w.system.Send(c.foreman, messages.Kill{})
		case <-c.gone:
		}
	}()
	return c
}

// Run makes an item's run, with the ordinary run actor.
func (c *Crew) Run(item fleet.Item) fleet.Ran {
	ran := make(chan fleet.Ran, 1)
	c.system.Send(c.foreman, messages.Assign{Item: item, Ran: func(r fleet.Ran) { ran <- r }})
	select {
	case r := <-ran:
		return r
	case <-c.gone:
		return unrun(errors.New("internal error, a bug in bot: the foreman stopped"))
	}
}

func unrun(err error) fleet.Ran { return fleet.Ran{Outcome: messages.Faulted(err).Outcome} }

// Obey passes on the coordinator's orders.
func (c *Crew) Obey(orders fleet.Orders) { c.system.Send(c.foreman, orders) }

// Close ends the job's processes and actors.
func (c *Crew) Close() {
	c.system.Send(c.foreman, messages.Dismiss{})
	<-c.gone
	for _, service := range c.services {
		c.system.Stop(service)
	}
}

// foreman is the parent of a job's items on a worker. Its own record never leaves
// the worker; it is there because a journal's records all have one root.
type foreman struct {
	member
	assigned int
	paused   bool
}

func (f *foreman) Start() {
	start := f.family.Start
	f.write(messages.Append{Facts: []record.Event{&start}}, func(messages.Permit) {}) // a failure halts the journal
}

func (f *foreman) Handle(message any) {
	switch m := message.(type) {
	case messages.Assign:
		f.assign(m)
	case fleet.Orders:
		f.obey(m)
	case messages.Dismiss:
		f.End(messages.Succeeded())
	}
}

func (f *foreman) assign(m messages.Assign) {
	item, flow := m.Item, f.Plan.ItemFlow(m.Item.Flow)
	if flow == nil || !filepath.IsLocal(item.Workdir) {
		m.Ran(unrun(fmt.Errorf("an item names the flow %q in %q, which is none of this job's", item.Flow, item.Workdir)))
		return
	}
	// An item can come here twice, so its folder is not named by its call.
	f.assigned++
	child := f.childRun(flow, record.At{Stage: "items", Retry: 1}, f.assigned, filepath.Join(f.workspace, item.Workdir), request{bytes: item.Request, ext: ".json"})
	child.start.Run, child.depth = strconv.Itoa(item.Call), item.Depth
	dir := child.dir
	f.Spawn(child, func(done messages.Done) {
		ran := fleet.Ran{Outcome: done.Outcome, RunWide: done.RunWide}
		if done.End != nil {
			ran.Dir = dir
		}
		m.Ran(ran)
	})
}

func (f *foreman) obey(orders fleet.Orders) {
	if orders.Drain != nil {
		f.drain(messages.Ending{Outcome: *orders.Drain, RunWide: true})
	}
	if orders.Paused != f.paused {
		action := control.Unpause
		if f.paused = orders.Paused; f.paused {
			action = control.Pause
		}
		f.Send(f.journal, messages.Steer{Command: control.Command{Action: action}, Answer: func(control.Answer) {}})
	}
	if orders.Halt != nil {
		ending := messages.Ending{Outcome: *orders.Halt, RunWide: true}
		f.Send(f.journal, messages.Halt{Ending: ending})
		f.Cancel(ending)
	}
}

func (f *foreman) Settle(ending messages.Ending) {
	f.Do(func() error {
		defer f.library.Close(context.Background())
		return f.Spawner.Close()
	}, func(error) { f.Report(messages.Done{Ending: ending}) })
}

// meter tells the coordinator what a worker spends. Under a budget it holds each
// permit to spend until the coordinator has counted all that came before it.
type meter struct {
	supervision.Life
	journal *actor.PID
	post    *fleet.Post

	asked, waiting []messages.Append
	stopped        bool // the journal refuses spending by itself
}

func (m *meter) Start() {}

func (m *meter) Handle(message any) {
	request, ok := message.(messages.Append)
	if !ok { // a Halt or a Drain
		m.stop(message)
		return
	}
	for _, fact := range request.Facts {
		if turn, ok := fact.(*record.Turn); ok {
			m.post.Spend(turn.Usage)
		}
	}
	if request.Purpose != messages.Spending || !m.post.Terms.Metered() || m.stopped {
		m.Send(m.journal, request)
		return
	}
	m.Send(m.journal, messages.Append{Run: request.Run, Facts: request.Facts})
	request.Facts = nil
	m.waiting = append(m.waiting, request)
	m.ask()
}

func (m *meter) ask() {
	if m.asked != nil || m.waiting == nil {
		return
	}
	m.asked, m.waiting = m.waiting, nil
	supervision.Go(m, func(context.Context) (fleet.Orders, error) { return m.post.Ask() }, func(orders fleet.Orders, err error) {
		switch {
		case err != nil || orders.Halt != nil: // the foreman's Halt is on its way
		case orders.Drain != nil:
			m.stop(messages.Drain{Ending: messages.Ending{Outcome: *orders.Drain, RunWide: true}})
		default:
			m.pass(&m.asked)
			m.ask()
		}
	})
}

func (m *meter) stop(message any) {
	m.stopped = true
	m.Send(m.journal, message)
	m.pass(&m.asked)
	m.pass(&m.waiting)
}

func (m *meter) pass(held *[]messages.Append) {
	for _, request := range *held {
		m.Send(m.journal, request)
	}
	*held = nil
}
