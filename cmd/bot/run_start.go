package main

import (
	"github.com/spf13/cobra"

	"bot/internal/launch"
)

func init() { register("run", runStartCommand) }

func runStartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "start ASSEMBLY[/FLOW] [REQUEST | @FILE]",
		Short: "Run an assembly and print its answer",
		Long: `Run an assembly and print its answer.

The assembly is a name in the home, or a path that starts with /, ./ or ../.
The request is the argument, a task file after @, or standard input.
A slot that the assembly declares is given as --SLOT PATH.`,
		Example: `  bot run start review/change "the auth change in #482 looks wrong"
  bot run start ./review/change @tickets/048.md --in ../checkout
  bot run start review/change --json < payload.json`,
	}
	takeInvocation(cmd)
	takeLadder(cmd)
	options := takeRunOptions(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inv, err := parseInvocation(cmd, args)
		if err != nil {
			return err
		}
		if err := options.settle(cmd.Flags()); err != nil {
			return err
		}
		run, err := launch.Start(inv.Invocation, inv.argument, options.Options)
		if err != nil {
			return err
		}
		return options.execute(cmd, inv, run)
	}
	return cmd
}
