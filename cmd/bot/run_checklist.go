package main

import (
	"io"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/inspect"
	"bot/internal/readout"
)

func init() { register("run", runChecklistCommand) }

func runChecklistCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "checklist RUN",
		Short: "List the checklist items that agents marked, with their evidence",
		Example: `  bot run checklist last
  bot run checklist last --stage 02-fix --retry 2 --json`,
		Args: cli.Args(1, 1),
	}
	takeChild(cmd)
	selection := takeSelection(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := openRun(cmd, args[0])
		if err != nil {
			return err
		}
		marks, err := run.Marks(selection())
		if err != nil {
			return err
		}
		data := struct {
			runRef
			Marks []inspect.Mark `json:"marks"`
		}{refOf(run), marks}
		return answer(cmd, data, func(w io.Writer) { readout.Marks(w, marks) })
	}
	return cmd
}
