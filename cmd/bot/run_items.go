package main

import (
	"io"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/inspect"
	"bot/internal/readout"
)

func init() { register("run", runItemsCommand) }

func runItemsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "items RUN [FANOUT]",
		Short: "Show how a FANOUT's items stand, and why some failed",
		Long: `Show how a FANOUT's items stand, and why some failed.

The counts, the failures by reason and --outputs always cover every item;
--state and the paging options choose only which items are listed.`,
		Example: `  bot run items last
  bot run items last --state failed --all
  bot run items last --outputs ./finished`,
		Args: cli.Args(1, 2),
	}
	takeChild(cmd)
	states := takeChoices(cmd, "state", "list only items in this `STATE`", inspect.ItemStates())
	paging := cli.PagingFlags(cmd, cli.DefaultLimit, cli.MaxLimit)
	all := cmd.Flags().Bool("all", false, "list the items in one page, however many")
	outputs := cmd.Flags().String("outputs", "", "copy the verified output of each finished item into the new or empty `DIR`")
	_ = cmd.MarkFlagDirname("outputs") // declared just above
	cli.Exclude(cmd, "all", "limit")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		query := inspect.ItemQuery{Stage: optionalArg(args, 1), Limit: paging.Limit, After: paging.After}
		if *all {
			query.Limit = 0
		}
		if query.States, err = states(); err != nil {
			return err
		}
		run, err := openRun(cmd, args[0])
		if err != nil {
			return err
		}
		page, err := run.Items(query)
		if err == nil && *outputs != "" {
			page.Outputs, err = run.ExportOutputs(query.Stage, *outputs)
		}
		if err != nil {
			return err
		}
		listing := newListing(query.Limit, len(page.Items), page.Next, nil)
		listing.Summary.Matched = &page.Matched
		return answerPage(cmd, page, listing, func(w io.Writer) { readout.Items(w, page) })
	}
	return cmd
}
