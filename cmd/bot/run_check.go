package main

import (
	"io"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/inspect"
	"bot/internal/readout"
)

func init() { register("run", runCheckCommand) }

func runCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check RUN CHECK",
		Short: "List the results of a check, or print what it said",
		Long: `List the results of a check, or print what it said.

CHECK is output, checklist, schema, gate, select, question, or run for the
program of a stage. With --raw the options must leave exactly one result.`,
		Example: `  bot run check last gate
  bot run check last gate --stage 02-fix --retry 1 --raw
  bot run check last schema --child invoice-17`,
		Args: cli.Args(2, 2),
	}
	takeChild(cmd)
	raw, selection := takeRaw(cmd, "the capture", false), takeSelection(cmd)
	file := cmd.Flags().String("file", "", "only the executable at this `PATH` in the assembly")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := openRun(cmd, args[0])
		if err != nil {
			return err
		}
		recordings, err := run.Recordings(args[1], *file, selection())
		switch {
		case err != nil:
			return err
		case *raw:
			return run.CopyCapture(cmd.OutOrStdout(), recordings)
		}
		data := struct {
			runRef
			Check      string              `json:"check"`
			Recordings []inspect.Recording `json:"recordings"`
		}{refOf(run), args[1], recordings}
		return answer(cmd, data, func(w io.Writer) { readout.Recordings(w, recordings) })
	}
	return cmd
}
