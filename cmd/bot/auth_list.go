package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"bot/internal/auth"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/readout"
)

func authListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show how each provider is logged in to, and which have a stored credential",
		Long: "Shows every provider. It does not look at the environment, so a provider that is\n" +
			"\"unobserved\" may still have a key there.",
		Args: cli.Args(0, 0),
	}
	offset := cmd.Flags().Int("offset", 0, "skip the first `N` providers")
	limit := cmd.Flags().Int("limit", 50, "show at most `N` providers, up to "+strconv.Itoa(cli.MaxLimit))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *limit < 1 || *limit > cli.MaxLimit {
			return failure.Request("limit-invalid", "--limit cannot be %d; give a whole number from 1 to %d", *limit, cli.MaxLimit)
		}
		if *offset < 0 || *offset > math.MaxInt32 {
			return failure.Request("value-invalid", "--offset cannot be %d; give a whole number from 0 to %d", *offset, math.MaxInt32)
		}
		store, err := auth.Open(os.Environ())
		if err != nil {
			return err
		}
		warnOfRetiredStore(cmd)
		all, err := store.List(cmd.Context())
		if err != nil {
			return err
		}
		end := min(*offset+*limit, len(all))
		rows, page := all[min(*offset, end):end], cli.Page{Limit: *limit, Complete: end == len(all)}
		if !page.Complete {
			page.Next = new(strconv.Itoa(end))
		}
		if cli.JSON(cmd) {
			return cli.List(cmd, rows, cli.Listing{Page: page, Summary: cli.Summary{Matched: new(len(all))}})
		}
		printAuthRows(cmd.OutOrStdout(), rows, len(all), page.Next)
		return nil
	}
	return cmd
}

func printAuthRows(w io.Writer, rows []auth.Row, total int, next *string) {
	table := readout.NewTable("PROVIDER", "METHOD", "STATE")
	for _, row := range rows {
		table.Row(row.Provider, row.Method, row.State)
	}
	table.Print(w)
	fmt.Fprintf(w, "Showing %d of %d providers.\n", len(rows), total)
	if next != nil {
		fmt.Fprintf(w, "Continue with --offset %s\n", *next)
	}
}
