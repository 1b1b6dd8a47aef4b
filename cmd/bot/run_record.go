package main

import (
	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/inspect"
	"bot/internal/record"
)

func init() { register("run", runRecordCommand) }

func runRecordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record RUN --raw",
		Short: "Print a run's record as stored, even if damaged",
		Example: `  bot run record last --raw > record.jsonl
  bot run record last --raw | tail -n 1`,
		Args: cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, name, err := findRun(cmd, args[0])
			if err != nil {
				return err
			}
			file, err := record.Open(h.RunDir(name), "")
			if err != nil {
				return err
			}
			return inspect.CopyStored(cmd.OutOrStdout(), file)
		},
	}
	takeRaw(cmd, "the record", true)
	return cmd
}
