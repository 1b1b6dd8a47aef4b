package main

import (
	"github.com/spf13/cobra"

	"bot/internal/cli"
)

func init() { register("run", runRequestCommand) }

func runRequestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "request RUN --raw",
		Short: "Print the request that a run was given",
		Example: `  bot run request last --raw
  bot run request last --child invoice-17 --raw`,
		Args: cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := openRun(cmd, args[0])
			if err != nil {
				return err
			}
			return run.CopyRequest(cmd.OutOrStdout())
		},
	}
	takeChild(cmd)
	takeRaw(cmd, "the request", true)
	return cmd
}
