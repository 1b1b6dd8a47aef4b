package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/control"
	"bot/internal/failure"
	"bot/internal/home"
)

func init() {
	register("run", steerCommand(control.Pause, "Let a live run's work in flight land, and start nothing more"))
	register("run", steerCommand(control.Unpause, "Let a paused run go on"))
	register("run", steerCommand(control.Stop, "Stop a live run as SIGTERM does, and wait for its end"))
	register("run", runTellCommand)
}

type steerResult struct {
	Run     string `json:"run"`
	Changed bool   `json:"changed"`
	Agents  *int   `json:"agents,omitempty"`
}

func steerCommand(action, short string) func() *cobra.Command {
	return func() *cobra.Command {
		return &cobra.Command{
			Use: action + " RUN", Short: short, Example: "  bot run " + action + " last", Args: cli.Args(1, 1),
			RunE: func(cmd *cobra.Command, args []string) error {
				return steer(cmd, args[0], control.Command{Action: action})
			},
		}
	}
}

func runTellCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tell RUN [STAGE] TEXT",
		Short: "Give a live run's agents a note at their next turn",
		Long: `Give a live run's agents a note at their next turn.

The note goes to every agent at work, or with STAGE to those of that stage or
FANOUT item. If there is none now, it goes to the next one.`,
		Example: `  bot run tell last "the staging database is down; use the fixtures"
  bot run tell last 02-plan "keep the public API as it is"`,
		Args: cli.Args(2, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			command := control.Command{Action: control.Tell, Text: args[len(args)-1]}
			if len(args) == 3 {
				command.Stage = args[1]
			}
			if strings.TrimSpace(command.Text) == "" || len(command.Text) > control.MaxNote || !utf8.ValidString(command.Text) {
				return failure.Request("value-invalid", "a note is UTF-8 text of 1 to %d bytes", control.MaxNote)
			}
			return steer(cmd, args[0], command)
		},
	}
}

func steer(cmd *cobra.Command, prefix string, command control.Command) error {
	h, err := cli.Home(cmd)
	if err != nil {
		return err
	}
	run, err := h.Find(prefix)
	if err != nil {
		return err
	}
	if live, err := h.Live(run); err != nil || !live {
		return cmp.Or[error](err, failure.New(failure.StateNotReached, "run-not-live", "run %s is not running", run))
	}
	answer, err := control.Send(cmd.Context(), h.Control(run), command)
	// A run that is told to stop may be gone before its answer is.
	if command.Action == control.Stop && awaitEnd(h, run, err == nil) {
		answer.Changed, err = answer.Changed || err != nil, nil
	} else if command.Action == control.Stop && err == nil {
		return failure.Dependency("run-busy", "run %s was told to stop, and has not ended yet", run)
	}
	switch {
	case err != nil:
		return failure.Dependency("run-unreachable", "run %s did not answer; it may be suspended or ending: %w", run, err)
	case answer.Refusal != "":
		return failure.New(failure.StateNotReached, "steering-refused", "%s", answer.Refusal)
	case cli.JSON(cmd) && command.Action == control.Tell:
		return cli.Document(cmd, steerResult{run, answer.Changed, &answer.Agents})
	case cli.JSON(cmd):
		return cli.Document(cmd, steerResult{Run: run, Changed: answer.Changed})
	}
	fmt.Fprintln(cmd.OutOrStdout(), steered(run, command.Action, answer))
	return nil
}

// awaitEnd reports that the run has ended, waiting longer if it took the command.
func awaitEnd(h home.Home, run string, told bool) bool {
	patience := time.Second
	if told {
		patience = time.Minute
	}
	for until := time.Now().Add(patience); time.Now().Before(until); time.Sleep(10 * time.Millisecond) {
		if live, err := h.Live(run); err == nil && !live {
			return true
		}
	}
	return false
}

func steered(run, action string, answer control.Answer) string {
	switch {
	case action == control.Pause:
		return fmt.Sprintf("Run %s is paused. To go on: bot run unpause %[1]s", run)
	case action == control.Unpause:
		return fmt.Sprintf("Run %s is running.", run)
	case action == control.Stop:
		return fmt.Sprintf("Run %s has stopped. To continue it: bot run resume %[1]s", run)
	case answer.Agents == 0:
		return "No such agent is at work now; the next one gets the note."
	}
	return fmt.Sprintf("Agents that get the note at their next turn: %d", answer.Agents)
}
