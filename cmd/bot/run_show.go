package main

import (
	"io"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/readout"
)

func init() { register("run", runShowCommand) }

func runShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show how a run stands, stage by stage",
		Long: `Show how a run stands, stage by stage.

RUN is a run's name, the start of one, or "last".`,
		Example: `  bot run show last
  bot run show 2027-01-02T14-22 --json
  bot run show last --child invoice-17`,
		Args: cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := openRun(cmd, args[0])
			if err != nil {
				return err
			}
			overview := run.Overview()
			return answer(cmd, overview, func(w io.Writer) { readout.Overview(w, overview) })
		},
	}
	takeChild(cmd)
	return cmd
}
