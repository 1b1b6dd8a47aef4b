package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/inspect"
	"bot/internal/progress"
	"bot/internal/record"
)

func init() { register("run", runWatchCommand) }

// watchResult is the data of a bot.run.watch document.
type watchResult struct {
	Run string `json:"run"`
	record.Outcome
	EndedAt string       `json:"endedAt"`
	Usage   record.Usage `json:"usage"`
}

func runWatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch RUN",
		Short: "Show a run's progress until it ends",
		Long: `Show a run's progress until it ends, and exit with the run's exit code.

Stopping the watch leaves the run going. A run that died without an ending exits 1.`,
		Example: `  bot run watch last
  bot run watch 2027-01-02T14-22 --progress plain >> run.log
  bot run watch last --progress off && ./publish`,
		Args: cli.Args(1, 1),
	}
	mode := takeProgress(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, name, err := findRun(cmd, args[0])
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
		defer stop()
		context.AfterFunc(ctx, stop) // a second one gets past a stalled terminal
		tally, err := progress.Watch(ctx, h, name, shownMode(cmd, *mode), os.Stdout)
		switch {
		case errors.Is(err, context.Canceled):
			return cli.Status(record.SignalExit(syscall.SIGINT))
		case errors.Is(err, syscall.EPIPE):
			return cli.Status(record.SignalExit(syscall.SIGPIPE)) // 0 would say that the run succeeded
		case err != nil:
			return err
		case !tally.Complete():
			return failure.New(failure.StateNotReached, "crashed", "run %s stopped without an ending; `%s` continues it", name, inspect.ResumeCommand(h, name))
		}
		return printWatched(cmd, name, tally.End)
	}
	return cmd
}

func printWatched(cmd *cobra.Command, name string, end *record.RunEnd) error {
	if cli.JSON(cmd) {
		if err := cli.Document(cmd, watchResult{name, end.Outcome, end.TS, end.Usage}); err != nil {
			return err
		}
	} else if !end.OK() {
		fmt.Fprintln(cmd.ErrOrStderr(), endingLine(end.Outcome, end.At))
	}
	return cli.Status(end.Exit)
}

// takeProgress gives cmd --progress.
func takeProgress(cmd *cobra.Command) *progress.Mode {
	mode := new(progress.Mode)
	cmd.Flags().Var(mode, "progress", "show progress in this `MODE`: auto (redrawn on a terminal), plain (lines for a log) or off")
	offerValues(cmd, "progress", progress.Modes()...)
	return mode
}

// shownMode is off in JSON mode, whose streams hold documents alone.
func shownMode(cmd *cobra.Command, asked progress.Mode) progress.Mode {
	if cli.JSON(cmd) {
		return progress.Off
	}
	return asked
}
