package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"bot/actors"
	"bot/assembly"
	"bot/internal/birth"
	"bot/internal/cli"
	"bot/internal/control"
	"bot/internal/failure"
	"bot/internal/heap"
	"bot/internal/models"
	"bot/internal/progress"
	"bot/internal/record"
	"bot/internal/request"
	"bot/internal/resume"
	"bot/internal/secrets"
	"bot/supervision"
	"bot/supervision/process"
)

// launch is an accepted run on its way to the actors.
type launch struct {
	cmd     *cobra.Command
	inv     invocation
	options *runOptions
	plan    *assembly.Plan
	request request.Request

	choice resume.Choice // of this resume, or of any that continues a trial
	donor  string
	carry  *resume.Plan
	// donorTrees is the record of a donor that had a worktree.
	donorTrees *record.Summary
}

func (l launch) run() error {
	if l.options.tryItems.given && fansOutOnlyInChildren(l.plan) {
		return failure.Request("option-conflict", "--try-items cannot hold a FANOUT that an agent calls; name the flow, as in ASSEMBLY/FLOW")
	}
	secrets.HideProcess()
	heap.Pace()
	places := l.options.places()
	cast, err := models.Resolve(l.cmd.Context(), l.plan, models.Config{Script: l.options.script, Environ: l.inv.Environ, MaxConnections: places.Requests})
	if err != nil {
		return err
	}
	defer cast.Close()
	servers, err := l.options.defineServers(l.inv.home, l.plan, cast)
	if err != nil {
		return err
	}
	limits, err := l.options.budget.limits(cast)
	if err != nil {
		return err
	}
	l.options.sandbox.hidden = l.options.fleet.hidden()
	policy, err := l.options.sandbox.policy(l.inv.home, l.plan.Workdir)
	if err != nil {
		return err
	}
	if err := l.options.admitAgents(cast, limits, policy); err != nil {
		return err
	}
	trees, err := l.planWorktrees(policy, cast.Environ, servers)
	if err != nil {
		return err
	}
	broker, err := l.connectFleet()
	if err != nil {
		return err
	}
	defer broker.Close()
	signals := supervision.CatchSignals()
	unborn, err := birth.Prepare(l.inv.home, l.plan, l.request)
	if err != nil {
		return err
	}
	// Some filesystems hold no sockets. The run is still worth running, and a
	// command to it says that it cannot be reached.
	channel, _ := control.Listen(l.inv.home.Control(unborn.Name))
	setup := &actors.Setup{
		Plan: l.plan, Dir: unborn.Dir, Scratch: unborn.Scratch, Start: unborn.Start, Request: unborn.Request, IDFile: l.options.idFile, Resume: l.carry,
		Models: cast.Models, Environ: cast.Environ, Masker: cast.Masker,
		Spawner: process.NewSpawner(unborn.Dir + "/" + record.GroupsDir),
		Places:  places, Fanout: l.options.fanoutRules(), LockLost: unborn.Lost(),
		Budget: limits, SpendDir: l.inv.home.Spend(), MaxStall: l.options.budget.maxStall.value, Control: channel,
	}
	setup.Start.ContinuedFrom, setup.Start.Redo, setup.Start.Flags = l.donor, l.choice.Redo, l.keptSettings()
	setup.Start.Correlation = l.options.correlation.String()
	if l.options.script != "" {
		setup.Start.ModelSource = "scripted"
	}
	if err := confine(setup, policy); err != nil {
		channel.Close()
		return unborn.Fail(failure.Filesystem("set up the sandbox: %w", err))
	}
	if err := checkServers(setup, servers, signals); err != nil {
		channel.Close()
		return unborn.Fail(err)
	}
	if err := l.joinFleet(broker, setup); err != nil {
		_ = setup.Spawner.Close() // it may have servers; the refusal says what matters
		channel.Close()
		return unborn.Fail(err)
	}
	if err := trees.plant(setup, l.inv.home.Trees(unborn.Name)); err != nil {
		channel.Close()
		return unborn.Fail(failure.Filesystem("make a place for worktrees: %w", err))
	}
	display := progress.Show(shownMode(l.cmd, *l.options.progress), os.Stderr, unborn.Dir)
	setup.Observe = display.Observer()

	result := actors.Execute(supervision.NewSystem(supervision.Logger(cast.Masker.Mask)), signals, setup)
	l.leaveFleet(setup, result)
	channel.Close()
	if result.Start == nil {
		return unborn.Fail(failure.Filesystem("start the run: %s", result.Ending.Reason))
	}
	_ = unborn.Release() // a lock that stays behind is dead once this process is
	sig, err := signals.Deliver(func() error {
		display.Close()
		defer l.sayWhereWorkIs(result)
		return l.printResult(unborn.Dir, result)
	})
	switch {
	case sig != 0 && result.Ending.OK():
		return cli.Status(record.SignalExit(sig))
	case err != nil:
		return err
	}
	return cli.Status(result.Ending.Exit)
}

// keptSettings is what a resume of this run takes from its command line.
func (l launch) keptSettings() []record.Setting {
	settings := l.options.fleet.withoutIdleFleet(keptFlags(l.cmd.Flags()))
	for _, flag := range l.inv.Flags {
		if flag.Name == "intelligence" {
			settings = append(settings, record.Setting(flag))
		}
	}
	if l.choice.All {
		settings = append(settings, resume.CarryAll)
	}
	return settings
}

func fansOutOnlyInChildren(plan *assembly.Plan) bool {
	fansOut := func(flow *assembly.Flow) bool {
		return slices.ContainsFunc(flow.Steps, func(node assembly.Node) bool {
			_, is := node.(*assembly.Fanout)
			return is
		})
	}
	return !fansOut(plan.Entry) && slices.ContainsFunc(plan.Flows, fansOut)
}
