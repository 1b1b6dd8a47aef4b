package main

import (
	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/control"
	"bot/internal/home"
	"bot/internal/inspect"
)

func init() {
	register("run", steerCommand(control.Pause, "Let a live run's work in flight land, and start nothing more"))
	register("run", steerCommand(control.Unpause, "Let a paused run go on"))
	register("run", steerCommand(control.Stop, "Stop a live run as SIGTERM does, and wait for its end"))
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
				h, run, err := findRun(cmd, args[0])
				if err != nil {
					return err
				}
				answer, err := control.Steer(cmd.Context(), h, run, control.Command{Action: action})
				if err != nil {
					return err
				}
				return conclude(cmd, steerResult{Run: run, Changed: answer.Changed}, "Run %s %s", run, afterSteering(action, h, run))
			},
		}
	}
}

// afterSteering says how the run now stands, and how to undo that.
func afterSteering(action string, h home.Home, run string) string {
	switch action {
	case control.Pause:
		return "is paused. To go on: " + inspect.Command(h, control.Unpause, run)
	case control.Stop:
		return "has stopped. To continue it: " + inspect.ResumeCommand(h, run)
	}
	return "is running."
}
