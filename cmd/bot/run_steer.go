package main

import (
	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/control"
)

func init() {
	register("run", steerCommand(control.Pause, "Let a live run's work in flight land, and start nothing more", "Run %s is paused. To go on: bot run unpause %[1]s"))
	register("run", steerCommand(control.Unpause, "Let a paused run go on", "Run %s is running."))
	register("run", steerCommand(control.Stop, "Stop a live run as SIGTERM does, and wait for its end", "Run %s has stopped. To continue it: bot run resume %[1]s"))
}

type steerResult struct {
	Run     string `json:"run"`
	Changed bool   `json:"changed"`
	Agents  *int   `json:"agents,omitempty"`
}

func steerCommand(action, short, done string) func() *cobra.Command {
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
				return conclude(cmd, steerResult{Run: run, Changed: answer.Changed}, done, run)
			},
		}
	}
}
