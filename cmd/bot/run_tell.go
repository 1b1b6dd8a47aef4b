package main

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/control"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/inspect"
	"bot/internal/record"
)

func init() { register("run", runTellCommand) }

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
			h, run, err := findRun(cmd, args[0])
			if err != nil {
				return err
			}
			if len(args) == 2 && isPartOf(h, run, command.Text) {
				return failure.Request("value-missing", "%s is a stage or an item of the run, so the note is missing; give it next, in quotes", command.Text)
			}
			answer, err := control.Steer(cmd.Context(), h, run, command)
			if err != nil {
				return err
			}
			result := steerResult{run, answer.Changed, &answer.Agents}
			if answer.Agents == 0 {
				return conclude(cmd, result, "No such agent is at work now; the next one gets the note.")
			}
			return conclude(cmd, result, "Agents that get the note at their next turn: %d", answer.Agents)
		},
	}
}

// isPartOf reports whether word names a stage of a run, begun or not, or one of
// its items. What cannot be read names nothing, as a note may be urgent.
func isPartOf(h home.Home, name, word string) bool {
	run, err := inspect.Open(h, name, "")
	if err != nil || run.Start == nil {
		return false
	}
	if slices.Contains(slices.Concat(run.StageNames(), run.FanoutNames(), run.ChildNames()), word) {
		return true
	}
	plan, refusals := assembly.Survey(assembly.Invocation{Target: filepath.Join(h.RunDir(name), record.AssemblyDir, run.Start.Flow)})
	if refusals != nil {
		return false
	}
	for agent := range plan.Agents() {
		if agent.ID == word {
			return true
		}
	}
	return false
}
