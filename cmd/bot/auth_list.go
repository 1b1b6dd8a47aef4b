package main

import (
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
		return answerRows(cmd, all, *paging, "providers", printAuthRows)
	}
	return cmd
}

func printAuthRows(w io.Writer, rows []auth.Row) {
	table := readout.NewTable("PROVIDER", "METHOD", "STATE")
	for _, row := range rows {
		table.Row(row.Provider, row.Method, row.State)
	}
	table.Print(w)
}
