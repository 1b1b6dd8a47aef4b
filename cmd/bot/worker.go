package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bot/actors"
	"bot/assembly"
	"bot/internal/build"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/fleet"
	"bot/internal/heap"
	"bot/internal/home"
	"bot/internal/record"
	"bot/internal/secrets"
	"bot/internal/text"
	"bot/providers/script"
	"bot/supervision"
)

func init() { register("", workerCommand) }

const usualGrace = 20 * time.Second

type workerOptions struct {
	fleet fleetAccess
	run   runOptions // of which a worker takes those that bound its own machine
	in    string
	slots []string
	grace timeSpan
}

func workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run the FANOUT items that runs send to a fleet",
		Long: `Run the FANOUT items that runs send to a fleet.

Items run with this machine's intelligences, credentials, workspace and slots.
A worker executes whatever its broker sends. On SIGTERM it takes no more, and
after the grace or a second signal hands back what it has not finished.`,
		Example: `  bot worker --fleet nats://127.0.0.1:4222 --in ../checkout
  bot worker --fleet tls://nats.example.com:4222 --fleet-creds worker.creds --width 16 --slot corpus=/data/corpus`,
	}
	o, flags := new(workerOptions), cmd.Flags()
	o.run.width = wholeNumber{least: 1, most: maxWidth}
	o.run.maxRequests, o.run.budget.maxGates = wholeNumber{least: 1, most: math.MaxInt32}, wholeNumber{least: 1, most: math.MaxInt32}
	o.fleet.take(flags, "take items from the NATS server at `URL`")
	flags.Var(&o.run.width, "width", "run `N` items at once (default: four for each core)")
	flags.StringVar(&o.in, "in", "", "work in `DIR` (default: the current directory)")
	flags.StringArrayVar(&o.slots, "slot", nil, "supply a declared slot, as `NAME=PATH` (repeatable)")
	flags.Var(&o.grace, "grace", "after a signal, let items go on for `DURATION` (default 20s)")
	flags.StringVar(&o.run.script, "script", "", "serve only runs that have --script, with the turns in the JSON file at `PATH`")
	flags.Var(&o.run.maxRequests, "max-requests", "keep at most `N` model requests in flight")
	flags.Var(&o.run.budget.maxGates, "max-gates", "run at most `N` gates at once")
	o.run.sandbox.take(flags)
	_ = cmd.MarkFlagDirname("in") // declared just above
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return o.work(cmd) }
	return cmd
}

func (o *workerOptions) work(cmd *cobra.Command) error {
	shop, err := o.vet(cmd)
	if err != nil {
		return err
	}
	secrets.HideProcess()
	heap.Pace()
	signals := supervision.CatchSignals()
	broker, err := fleet.Connect(cmd.Context(), o.fleet.access())
	if err != nil {
		return err
	}
	defer broker.Close()
	root, err := home.ScratchRoot()
	if err != nil {
		return err
	}
	premises, err := fleet.Occupy(root)
	if err != nil {
		return err
	}
	running, stop := context.WithCancelCause(cmd.Context())
	defer stop(nil)
	taking := signals.WindDown(running, cmp.Or(time.Duration(o.grace), usualGrace), func() { stop(nil) })
	shop.dir = premises.Dir
	shop.Workshop = actors.NewWorkshop(supervision.NewSystem(supervision.Logger(shop.mask)), o.run.places(), stop)
	worker := &fleet.Worker{
		Broker: broker, Name: shop.name, Version: build.Current().Version, Width: cmp.Or(o.run.width.value, 4*runtime.GOMAXPROCS(0)), Hire: shop.hire,
		Log: func(format string, args ...any) {
			fmt.Fprintln(os.Stderr, record.Stamp(time.Now()), text.Inert(shop.mask(fmt.Sprintf(format, args...))))
		},
	}
	err = worker.Serve(taking, running)
	if cause := context.Cause(running); !errors.Is(cause, context.Canceled) {
		err = cmp.Or(err, cause)
	}
	return cmp.Or(err, premises.Vacate())
}

// vet refuses now what would otherwise refuse every job.
func (o *workerOptions) vet(cmd *cobra.Command) (*workshop, error) {
	if err := o.fleet.require(); err != nil {
		return nil, err
	}
	h, err := cli.Home(cmd)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // a name is only a label
	shop := &workshop{options: o, home: h, name: fmt.Sprintf("%s:%d", host, os.Getpid()), masker: secrets.NewMasker(os.Environ(), o.fleet.address.Secrets())}
	if shop.callerDir, err = os.Getwd(); err != nil {
		return nil, failure.Filesystem("find the current directory: %w", err)
	}
	if info, err := os.Stat(cmp.Or(o.in, ".")); err != nil || !info.IsDir() {
		return nil, failure.Request("value-invalid", "--in names %s, which is no folder", o.in)
	}
	if o.run.script != "" {
		if _, err := script.Load(o.run.script); err != nil {
			return nil, failure.Request("value-invalid", "--script %s cannot be played: %w", o.run.script, err)
		}
	}
	shop.slots, err = readSlots(o.slots)
	return shop, err
}

func readSlots(typed []string) (slots []assembly.Flag, err error) {
	for _, slot := range typed {
		name, path, _ := strings.Cut(slot, "=")
		if _, err := os.Stat(path); err != nil || name == "" {
			return nil, failure.Request("value-invalid", "--slot cannot be %q; give NAME=PATH, with a path that exists", slot)
		}
		if slices.ContainsFunc(slots, func(given assembly.Flag) bool { return given.Name == name }) {
			return nil, cli.Repeated("slot " + name)
		}
		slots = append(slots, assembly.Flag{Name: name, Value: path})
	}
	return slots, nil
}
