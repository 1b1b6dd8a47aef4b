package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"bot/internal/auth"
	"bot/internal/cli"
)

type authImportResult struct {
	Imported      bool `json:"imported"`
	ProviderCount int  `json:"providerCount"`
}

func authImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "import FILE",
		Short:   "Copy a retired credential file into an empty store",
		Long:    "Copies the whole file or nothing. It never merges or overwrites, and leaves FILE as it is.",
		Example: "  bot auth import ~/.config/bot/credentials.json",
		Args:    cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			count, err := auth.Import(cmd.Context(), os.Environ(), args[0])
			switch result := (authImportResult{count > 0, count}); {
			case err != nil:
				return err
			case count == 0:
				return cmp.Or[error](conclude(cmd, result, "The file holds no credentials, so nothing was imported."), cli.Status(1))
			case count == 1:
				return conclude(cmd, result, "Imported the credential of 1 provider.")
			default:
				return conclude(cmd, result, "Imported the credentials of %d providers.", count)
			}
		},
	}
}
