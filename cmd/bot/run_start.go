package main

import (
	"os"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/request"
	"bot/internal/resume"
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
		inv.Scripted = options.script != ""
		inv.Share = options.fleet.share()
		plan, refusals := assembly.Read(inv.Invocation)
		if len(refusals) > 0 {
			return refusals
		}
		asked, err := request.Read(inv.argument, plan.Task, os.Stdin)
		if err != nil {
			return err
		}
		choice := resume.Choice{All: options.tryItems.given} // a trial is there to be carried
		return launch{cmd: cmd, inv: inv, options: options, plan: plan, request: asked, choice: choice}.run()
	}
	return cmd
}
