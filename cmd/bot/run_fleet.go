package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"bot/actors"
	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/fleet"
	"bot/internal/record"
	"bot/internal/resume"
	"bot/internal/text"
)

const usualFleetWait = 5 * time.Minute

// fleetOptions send a run's FANOUT items to workers.
type fleetOptions struct {
	fleetAccess
	wait timeSpan
}

func (o *fleetOptions) take(flags *pflag.FlagSet) {
	o.fleetAccess.take(flags, "send FANOUT items to the workers of the NATS server at `URL`; off runs them here")
	flags.Var(&o.wait, "fleet-wait", "give up after `DURATION` without a worker or the broker (default 5m)")
	keepOnResume(flags, "fleet", "fleet-creds", "fleet-ca", "fleet-wait")
}

func (o *fleetOptions) share() assembly.Share {
	if o.given() {
		return assembly.AllButItems
	}
	return assembly.Whole
}

// notAcrossAFleet are the options that a fleet cannot hold, and what to do instead.
var notAcrossAFleet = [][2]string{
	{"worktree", "the workers' workspaces are their own"},
	{"max-requests", "give each `bot worker` its part of it"},
	{"max-gates", "give each `bot worker` its part of it"},
}

// connectFleet gives nil for a run that stays here.
func (l launch) connectFleet() (*fleet.Broker, error) {
	o, flags := &l.options.fleet, l.cmd.Flags()
	if !o.given() {
		for _, name := range []string{"fleet-creds", "fleet-ca", "fleet-wait"} {
			if flags.Changed(name) && !flags.Changed("fleet") {
				return nil, failure.Request("option-required", "--%s does nothing by itself; add --fleet URL", name)
			}
		}
		return nil, nil
	}
	for _, option := range notAcrossAFleet {
		if flags.Changed(option[0]) {
			return nil, failure.Request("option-conflict", "--%s cannot hold across a --fleet; %s", option[0], option[1])
		}
	}
	if !l.plan.FansOut() {
		return nil, failure.Request("option-conflict", "--fleet spreads the items of a FANOUT, and this flow has none; leave it out")
	}
	return fleet.Connect(l.cmd.Context(), o.access())
}

// withoutIdleFleet keeps a run that left its fleet from passing any of it on.
func (o *fleetOptions) withoutIdleFleet(settings []record.Setting) []record.Setting {
	return slices.DeleteFunc(settings, func(s record.Setting) bool { return !o.given() && strings.HasPrefix(s.Name, "fleet") })
}

// joinFleet makes the run's job in the broker, and offers a resume the results
// that its donors never took from there.
func (l launch) joinFleet(broker *fleet.Broker, setup *actors.Setup) error {
	if broker == nil {
		return nil
	}
	for _, secret := range broker.Address.Secrets() {
		setup.Masker.Add(secret)
	}
	job, err := broker.Open(l.cmd.Context(), l.terms(setup), setup.Dir+"/"+record.AssemblyDir)
	if err != nil {
		return err
	}
	setup.Fleet = &actors.Fleet{Job: job, Notify: func(reason string) {
		if setup.Observe == nil && !cli.JSON(l.cmd) { // a display says it otherwise
			go fmt.Fprintln(os.Stderr, "bot: "+text.Inert(reason))
		}
	}}
	if l.carry != nil {
		job.Succeed(fleet.JobOf(l.donor, setup.Start.InstallationID))
		err = l.carry.AddSalvage(func(run string) (resume.Salvage, error) {
			dir := setup.Dir + "/" + record.IncomingDir + "/" + run
			children, err := job.Salvage(fleet.JobOf(run, setup.Start.InstallationID), dir)
			return resume.Salvage{Dir: dir, Children: children}, err
		})
	}
	if err != nil {
		_ = job.Close(false) // the first error says more
	}
	return err
}

func (l launch) terms(setup *actors.Setup) fleet.Terms {
	start := setup.Start
	start.Flow, start.Slots, start.Flags, start.Redo, start.Correlation = l.plan.Entry.Name, nil, nil, nil, ""
	return fleet.Terms{
		Job: fleet.JobOf(start.Run, start.InstallationID), Start: start, Sandbox: string(l.options.sandbox.mode),
		Budget: setup.Budget, MaxStall: setup.MaxStall,
		Width: setup.Fanout.Width, MaxFailed: setup.Fanout.MaxFailed, FailureStreak: setup.Fanout.FailureStreak,
		Patience: cmp.Or(time.Duration(l.options.fleet.wait), usualFleetWait),
	}
}

// leaveFleet clears the broker, unless it may hold paid work for a resume.
func (l launch) leaveFleet(setup *actors.Setup, result actors.Result) {
	if setup.Fleet == nil {
		return
	}
	_ = files.Remove(setup.Dir + "/" + record.IncomingDir) // or else with the run
	job := setup.Fleet.Job
	if result.Ending.OK() {
		job.DiscardForebears()
	}
	if err := job.Close(setup.Fleet.Unclaimed); err != nil && !cli.JSON(l.cmd) {
		fmt.Fprintln(os.Stderr, text.Inert(fmt.Sprintf("bot: the run's queue is still in the broker, and a later run removes it after a week: %v", err)))
	}
}
