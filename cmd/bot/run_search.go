package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/readout"
	"bot/internal/search"
)

func init() { register("run", runSearchCommand) }

func runSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search [--] QUERY",
		Short: "Find text in every record and session",
		Long: `Find text in every record and session, from the newest run back.

The query is literal, and case matters.`,
		Example: `  bot run search 'connection refused'
  bot run search --limit 200 --json -- --force`,
		Args: cli.Args(1, 1),
	}
	paging := cli.PagingFlags(cmd, cli.DefaultLimit, cli.MaxLimit)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := cli.Home(cmd)
		if err != nil {
			return err
		}
		page, err := search.Find(h, args[0], paging.Limit, paging.After)
		if err != nil {
			return err
		}
		var warnings []warning
		for _, skipped := range page.Skipped {
			warnings = append(warnings, warning{skipped.Run, "unreadable", skipped.File + ": " + skipped.Message})
		}
		listing := newListing(paging.Limit, len(page.Matches), page.Next, warnings)
		if paging.After == "" && page.Next == "" {
			listing.Summary.Matched = &listing.Summary.Returned
		}
		return answerPage(cmd, page.Matches, listing, func(w io.Writer) {
			if len(page.Matches) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), "No matches found.")
			}
			readout.Matches(w, page.Matches)
		})
	}
	return cmd
}
