package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"bot/internal/auth"
	"bot/internal/cli"
	"bot/internal/readout"
)

func authListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show how each provider is logged in to, and which have a stored credential",
		Example: "  bot auth list\n  bot auth list --json",
		Long: "Shows every provider. It does not look at the environment, so a provider that is\n" +
			"\"unobserved\" may still have a key there.",
		Args: cli.Args(0, 0),
	}
	paging := cli.OffsetFlags(cmd, 50)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := auth.Open(os.Environ())
		if err != nil {
			return err
		}
		warnOfRetiredStore(cmd)
		all, err := store.List(cmd.Context())
		if err != nil {
			return err
		}
		rows, listing := cli.PageOf(all, *paging)
		if cli.JSON(cmd) {
			return cli.List(cmd, rows, listing)
		}
		printAuthRows(cmd.OutOrStdout(), rows, len(all), listing.Page.Next)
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
