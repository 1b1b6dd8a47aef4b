package main

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/launch"
	"bot/internal/record"
)

func init() { register("", workerCommand) }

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
	w, flags := new(launch.Worker), cmd.Flags()
	takeFleet(flags, &w.Fleet, "take items from the NATS server at `URL`")
	flags.Var(cli.Number(&w.Width, 1, assembly.MaxFanoutWidth), "width", "run `N` items at once (default: four for each core)")
	flags.StringVar(&w.In, "in", "", "work in `DIR` (default: the current directory)")
	slots := flags.StringArray("slot", nil, "supply a declared slot, as `NAME=PATH` (repeatable)")
	flags.Var((*cli.Span)(&w.Grace), "grace", "after a signal, let items go on for `DURATION` (default 20s)")
	flags.StringVar(&w.Script, "script", "", "serve only runs that have --script, with the turns in the JSON file at `PATH`")
	takeMachineOptions(flags, &w.Options)
	_ = cmd.MarkFlagDirname("in") // declared just above
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := requireFleet(w.Fleet); err != nil {
			return err
		}
		if w.Home, err = cli.Home(cmd); err != nil {
			return err
		}
		if w.CallerDir, err = callerDir(); err != nil {
			return err
		}
		if w.Slots, err = readSlots(*slots); err != nil {
			return err
		}
		w.Log = func(line string) { sayf(cmd.ErrOrStderr(), "%s %s", record.Stamp(time.Now()), line) }
		return w.Serve(cmd.Context())
	}
	return cmd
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
