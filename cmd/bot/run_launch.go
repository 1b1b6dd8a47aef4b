package main

import (
	"os"

	"github.com/spf13/cobra"

	"bot/actors"
	"bot/assembly"
	"bot/internal/birth"
	"bot/internal/cli"
	"bot/internal/control"
	"bot/internal/failure"
	"bot/internal/heap"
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
	secrets.HideProcess()
	heap.Pace()
	admitted, err := l.admit()
	defer admitted.close()
	if err != nil {
		return err
	}
	signals := supervision.CatchSignals()
	unborn, err := birth.Prepare(l.inv.home, l.plan, l.request)
	if err != nil {
		return err
	}
	setup := l.setup(unborn, admitted)
	if err := l.equip(setup, admitted, signals); err != nil {
		_, _ = setup.Spawner.Close(), os.RemoveAll(setup.Scratch) // the refusal says what matters
		return unborn.Fail(err)
	}
	display := progress.Show(shownMode(l.cmd, *l.options.progress), os.Stderr, unborn.Dir)
	result := l.execute(setup, signals, display)
	if result.Start == nil {
		return unborn.Fail(failure.Filesystem("start the run: %s", result.Ending.Reason))
	}
	_ = unborn.Release() // a lock that stays behind is dead once this process is
	return l.deliver(unborn.Dir, result, signals, display)
}

func (l launch) setup(unborn *birth.Unborn, admitted admission) *actors.Setup {
	o, cast := l.options, admitted.cast
	setup := &actors.Setup{
		Plan: l.plan, Dir: unborn.Dir, Scratch: unborn.Scratch, Start: unborn.Start, Request: unborn.Request, IDFile: o.idFile, Resume: l.carry,
		Models: cast.Models, Environ: cast.Environ, Masker: cast.Masker,
		Spawner: process.NewSpawner(unborn.Dir + "/" + record.GroupsDir),
		Places:  o.places(), Fanout: o.fanoutRules(), LockLost: unborn.Lost(),
		Budget: admitted.limits, SpendDir: l.inv.home.Spend(), MaxStall: o.budget.maxStall.value,
	}
	setup.Start.ContinuedFrom, setup.Start.Redo, setup.Start.Flags = l.donor, l.choice.Redo, l.keptSettings()
	setup.Start.Correlation = o.correlation.String()
	if o.script != "" {
		setup.Start.ModelSource = "scripted"
	}
	return setup
}

// equip adds what could not be made before the run had its name and directory.
func (l launch) equip(setup *actors.Setup, admitted admission, signals *supervision.Signals) error {
	if err := confine(setup, admitted.policy); err != nil {
		return failure.Filesystem("set up the sandbox: %w", err)
	}
	if err := admitted.trees.plant(setup, l.inv.home.Trees(setup.Start.Run)); err != nil {
		return failure.Filesystem("make a place for worktrees: %w", err)
	}
	if err := checkServers(setup, admitted.servers, signals); err != nil {
		return err
	}
	return l.joinFleet(admitted.broker, setup)
}

func (l launch) execute(setup *actors.Setup, signals *supervision.Signals, display *progress.Display) actors.Result {
	// Some filesystems hold no sockets. The run is still worth running, and a
	// command to it says that it cannot be reached.
	setup.Control, _ = control.Listen(l.inv.home.Control(setup.Start.Run))
	defer setup.Control.Close()
	setup.Observe = display.Observer()
	result := actors.Execute(supervision.NewSystem(supervision.Logger(setup.Masker.Mask)), signals, setup)
	l.leaveFleet(setup, result)
	return result
}

// deliver prints the result, and gives the command its exit code.
func (l launch) deliver(dir string, result actors.Result, signals *supervision.Signals, display *progress.Display) error {
	sig, err := signals.Deliver(func() error {
		display.Close()
		defer l.sayWhereWorkIs(result)
		return l.printResult(dir, result)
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
