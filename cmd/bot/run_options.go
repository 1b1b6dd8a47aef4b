package main

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/launch"
	"bot/internal/progress"
	"bot/internal/record"
	"bot/internal/request"
)

const usualFailureStreak = 50

// runOptions are what `run start` and `run resume` both take.
type runOptions struct {
	launch.Options
	maxFailed int
	progress  *progress.Mode
}

func takeRunOptions(cmd *cobra.Command) *runOptions {
	o, flags := &runOptions{progress: takeProgress(cmd)}, cmd.Flags()
	flags.StringVar(&o.IDFile, "id-file", "", "write the run's id to `PATH` as soon as it starts")
	flags.Var((*request.Correlation)(&o.Correlation), "correlation", "a `VALUE` of yours to keep in the record and the result")
	flags.StringVar(&o.Script, "script", "", "play the model's turns from the JSON file at `PATH`; no provider is called")

	o.Fanout.FailureStreak = usualFailureStreak
	flags.Var(cli.Number(&o.Fanout.Width, 1, assembly.MaxFanoutWidth), "width", "run `N` items of every FANOUT at once")
	flags.Var(cli.Number(&o.maxFailed, 0, assembly.MaxFanoutItems), "max-failed", "let every FANOUT pass with up to `N` failed items")
	flags.Var(cli.Number(&o.Fanout.FailureStreak, 0, assembly.MaxFanoutItems), "max-streak", "start no more items after `N` in a row fail; 0 never stops")
	flags.Var(cli.Count(&o.Fanout.TryItems), "try-items", "run only `N` more FANOUT items, as a trial that a resume carries")
	keepOnResume(flags, "width", "max-failed", "max-streak")

	flags.Var((*cli.Dollars)(&o.Budget.Cost), "max-cost", "start nothing more once the run has cost `USD`")
	flags.Var(cli.Number(&o.Budget.Tokens, 1, math.MaxInt64), "max-tokens", "start nothing more once the run has used `N` tokens")
	flags.Var((*cli.Span)(&o.Budget.Deadline), "deadline", "start nothing more after `DURATION`, such as 90m")
	flags.Var((*cli.Dollars)(&o.Budget.DailyCost), "max-daily-cost", "start nothing more once the home's runs have cost `USD` since midnight UTC")
	flags.Var(cli.Count(&o.MaxStall), "max-stall", "end a LOOP after `N` repeats in a row with the same output")
	keepOnResume(flags, "max-cost", "max-tokens", "deadline", "max-daily-cost", "max-stall")

	flags.Var(cli.OneOf(&o.Worktree, "give --worktree or --worktree=item", launch.TreePerRun, launch.TreePerItem),
		"worktree", "work in a fresh git worktree and keep the changes on a branch; =item also gives each FANOUT item its own")
	flags.Lookup("worktree").NoOptDefVal = launch.TreePerRun
	takeFleet(flags, &o.Fleet, "send FANOUT items to the workers of the NATS server at `URL`; off runs them here")
	flags.Var((*cli.Span)(&o.FleetWait), "fleet-wait", "give up after `DURATION` without a worker or the broker (default 5m)")
	keepOnResume(flags, "worktree", "fleet", "fleet-creds", "fleet-ca", "fleet-wait")

	takeMachineOptions(flags, &o.Options)
	return o
}

// takeMachineOptions adds those that bound one machine, which a worker has too.
func takeMachineOptions(flags *pflag.FlagSet, o *launch.Options) {
	flags.Var(cli.Count(&o.MaxRequests), "max-requests", "keep at most `N` model requests in flight")
	flags.Var(cli.Count(&o.MaxGates), "max-gates", "run at most `N` gates at once")
	flags.Var(cli.OneOf(&o.Sandbox, "give --sandbox, --sandbox=offline or --sandbox=off", launch.SandboxOn, launch.SandboxOffline, launch.SandboxOff),
		"sandbox", "let tools, hooks and gates write only to $PWD and their slots; =offline also denies TCP")
	flags.Lookup("sandbox").NoOptDefVal = launch.SandboxOn
	flags.Var((*cli.Paths)(&o.AllowWrite), "allow-write", "let the sandbox write to `PATH` too (repeatable)")
	keepOnResume(flags, "max-requests", "max-gates", "sandbox", "allow-write")
}

// notAcrossAFleet are the options that a fleet cannot hold, and what to do instead.
var notAcrossAFleet = [][2]string{
	{"worktree", "the workers' workspaces are their own"},
	{"max-requests", "give each `bot worker` its part of it"},
	{"max-gates", "give each `bot worker` its part of it"},
}

// settle refuses options that do not go together.
func (o *runOptions) settle(flags *pflag.FlagSet) error {
	for _, name := range []string{"fleet-creds", "fleet-ca", "fleet-wait"} {
		if flags.Changed(name) && !flags.Changed("fleet") {
			return failure.Request("option-required", "--%s does nothing by itself; add --fleet URL", name)
		}
	}
	for _, option := range notAcrossAFleet {
		if flags.Changed(option[0]) && o.Fleet.Address != nil {
			return failure.Request("option-conflict", "--%s cannot hold across a --fleet; %s", option[0], option[1])
		}
	}
	if flags.Changed("max-failed") {
		o.Fanout.MaxFailed = &o.maxFailed
	}
	return nil
}

// execute runs what a start or a resume has read, and prints how it went.
func (o *runOptions) execute(cmd *cobra.Command, inv invocation, run *launch.Run) error {
	run.Settings, run.Progress = o.kept(cmd.Flags(), inv), shownMode(cmd, *o.progress)
	run.Notify = func(news string) { warnf(cmd, "%s", news) }
	exit, err := run.Execute(cmd.Context(), report{cmd, inv, run}.print)
	return cmp.Or[error](err, cli.Status(exit))
}

// kept is what a resume of this run takes from its command line. A run that left
// its fleet passes none of it on.
func (o *runOptions) kept(flags *pflag.FlagSet, inv invocation) []record.Setting {
	settings := slices.DeleteFunc(keptFlags(flags), func(s record.Setting) bool { return o.Fleet.Address == nil && strings.HasPrefix(s.Name, "fleet") })
	for _, flag := range inv.Flags {
		if flag.Name == "intelligence" {
			settings = append(settings, record.Setting(flag))
		}
	}
	return settings
}
