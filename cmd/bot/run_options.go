package main

import (
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"bot/actors"
	"bot/assembly"
	"bot/internal/progress"
	"bot/internal/request"
)

const (
	maxWidth      = assembly.MaxFanoutWidth
	maxItems      = assembly.MaxFanoutItems
	failureStreak = 50
)

// runOptions are what `run start` and `run resume` both take.
type runOptions struct {
	idFile, script string
	correlation    request.Correlation
	budget         budgetOptions
	sandbox        sandboxOptions
	worktree       worktreeMode
	fleet          fleetOptions
	progress       *progress.Mode

	width, maxFailed, maxStreak, maxRequests, tryItems wholeNumber
}

func takeRunOptions(cmd *cobra.Command) *runOptions {
	o := &runOptions{
		progress:    takeProgress(cmd),
		width:       wholeNumber{least: 1, most: maxWidth},
		maxFailed:   wholeNumber{most: maxItems},
		maxStreak:   wholeNumber{most: maxItems, value: failureStreak},
		maxRequests: wholeNumber{least: 1, most: math.MaxInt32},
		tryItems:    wholeNumber{least: 1, most: math.MaxInt32},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.idFile, "id-file", "", "write the run's id to `PATH` as soon as it starts")
	flags.Var(&o.correlation, "correlation", "a `VALUE` of yours to keep in the record and the result")
	flags.StringVar(&o.script, "script", "", "play the model's turns from the JSON file at `PATH`; no provider is called")
	flags.Var(&o.width, "width", "run `N` items of every FANOUT at once")
	flags.Var(&o.maxFailed, "max-failed", "let every FANOUT pass with up to `N` failed items")
	flags.Var(&o.maxStreak, "max-streak", "start no more items after `N` in a row fail; 0 never stops")
	flags.Var(&o.maxRequests, "max-requests", "keep at most `N` model requests in flight")
	flags.Var(&o.tryItems, "try-items", "run only `N` more FANOUT items, as a trial that a resume carries")
	keepOnResume(flags, "width", "max-failed", "max-streak", "max-requests")
	o.budget.take(flags)
	o.sandbox.take(flags)
	o.worktree.take(flags)
	o.fleet.take(flags)
	return o
}

func (o *runOptions) fanoutRules() actors.FanoutRules {
	rules := actors.FanoutRules{Width: o.width.value, FailureStreak: o.maxStreak.value, TryItems: o.tryItems.value}
	if o.maxFailed.given {
		rules.MaxFailed = &o.maxFailed.value
	}
	return rules
}

// places shares out the descriptor limit, so that a wide run slows down rather
// than fails. A request or a process can hold two descriptors, and an outside agent five.
func (o *runOptions) places() actors.Places {
	const reserved = 48 // for file work, the journal and the runtime
	limit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // the smallest usual limit stands in
	share := max((int(min(limit.Cur, math.MaxInt32))-reserved)/4, 1)
	places := actors.Places{Requests: share, Processes: share, Agents: share / 3, Gates: o.budget.maxGates.value}
	if o.maxRequests.given {
		places.Requests = min(share, o.maxRequests.value)
	}
	return places
}

// wholeNumber is an option with bounds, which knows whether it was given.
type wholeNumber struct {
	value, least, most int
	given              bool
}

func (n *wholeNumber) Type() string   { return "number" }
func (n *wholeNumber) String() string { return strconv.Itoa(n.value) }

func (n *wholeNumber) Set(typed string) error {
	value, err := strconv.Atoi(typed)
	if err != nil || value < n.least || value > n.most {
		return fmt.Errorf("give a whole number from %d to %d", n.least, n.most)
	}
	n.value, n.given = value, true
	return nil
}
