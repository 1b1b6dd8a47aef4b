package main

import (
	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
)

func init() { register("run", runOutputCommand) }

func runOutputCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "output RUN [STAGE] --raw",
		Short: "Print a run's answer, or one stage's output",
		Long: `Print a run's answer, or one stage's output.

Only an output that passed its checks is printed, and only if it still has the
hash that the record gives it.`,
		Example: `  bot run output last --raw > answer.md
  bot run output last 01-plan --raw
  bot run output last --child invoice-17 --raw`,
		Args: cli.Args(1, 2),
	}
	takeChild(cmd)
	takeRaw(cmd, "the output", true)
	repeat := takeCounter(cmd, "repeat", "take repeat `N` of a stage in a LOOP (default: the last)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *repeat > 0 && optionalArg(args, 1) == "" {
			return failure.Request("option-conflict", "--repeat chooses among the repeats of a stage; name the stage after the run")
		}
		run, err := openRun(cmd, args[0])
		if err != nil {
			return err
		}
		return run.CopyOutput(cmd.OutOrStdout(), optionalArg(args, 1), *repeat)
	}
	return cmd
}
