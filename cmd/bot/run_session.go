package main

import (
	"io"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/inspect"
	"bot/internal/readout"
)

func init() { register("run", runSessionCommand) }

func runSessionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "session RUN STAGE",
		Short: "Print what an agent was told, said and did",
		Example: `  bot run session last 02-draft
  bot run session last 03-improve/01-edit --repeat 2
  bot run session last 01-read --child invoice-17 --raw`,
		Args: cli.Args(2, 2),
	}
	takeChild(cmd)
	raw, paging := takeRaw(cmd, "the transcript", false), cli.PagingFlags(cmd, 100, 500)
	repeat := takeCounter(cmd, "repeat", "take repeat `N` of a stage in a LOOP (default: the last)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := openRun(cmd, args[0])
		if err != nil {
			return err
		}
		if *raw {
			file, _, err := run.OpenSession(args[1], *repeat)
			if err != nil {
				return err
			}
			return inspect.CopyStored(cmd.OutOrStdout(), file)
		}
		page, err := run.Session(args[1], *repeat, paging.Limit, paging.After)
		if err != nil {
			return err
		}
		listing := newListing(paging.Limit, len(page.Messages), page.Next, nil)
		return answerPage(cmd, page, listing, func(w io.Writer) { readout.Transcript(w, page) })
	}
	return cmd
}
