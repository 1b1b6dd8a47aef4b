package actors

import (
	"fmt"

	"github.com/asynkron/protoactor-go/actor"

	"bot/internal/budget"
	"bot/internal/control"
	"bot/messages"
	"bot/supervision"
)

// startServices starts the actors that stand outside the tree, so that they
// outlive every part of it. An append travels helm, treasurer, in a fleet
// the dispatcher, and journal. The channel tells of a service that has stopped.
func (f *family) startServices(system *supervision.System) <-chan error {
	lost := make(chan error, 5)
	serve := func(name string, service supervision.Behavior) *actor.PID {
		return system.Start(service, func(done messages.Done) { lost <- fmt.Errorf("the %s stopped: %s", name, done.Reason) })
	}
	f.governor = serve("governor", &governor{requests: quota{f.Places.Requests}, processes: quota{f.Places.Processes}, gates: quota{f.Places.Gates}, agents: quota{f.Places.Agents}})
	written := serve("journal", &journal{rootDir: f.Dir, observe: f.Observe})
	if f.Fleet != nil {
		f.dispatcher = serve("dispatcher", &dispatcher{family: f, next: written})
		written = f.dispatcher
	}
	counted := serve("treasurer", &treasurer{journal: written, governor: f.governor, rootDir: f.Dir, limits: f.Budget, daybook: budget.Daybook{Dir: f.SpendDir}})
	steered := serve("helm", &helm{next: counted, rootDir: f.Dir, plan: f.Plan, itemsAway: f.Fleet != nil})
	f.journal, f.treasurer = steered, counted
	if f.Control != nil {
		go f.Control.Serve(func(command control.Command, answer func(control.Answer)) {
			command.Text = f.Masker.Mask(command.Text)
			system.Send(steered, messages.Steer{Command: command, Answer: answer})
		})
	}
	return lost
}
