package main

import (
	"os"

	"github.com/spf13/cobra"

	"bot/internal/auth"
)

type logoutResult struct {
	Provider string `json:"provider"`
	Result   string `json:"result"`
}

func authLogoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "logout PROVIDER",
		Short:             "Remove a provider's stored credential",
		Example:           "  bot auth logout anthropic",
		Long:              "Removes the credential for Pi as well. A key in the environment still works.",
		Args:              oneProvider,
		ValidArgsFunction: completeProvider,
		RunE: func(cmd *cobra.Command, args []string) error {
			provider, err := auth.Find(os.Environ(), args[0])
			if err != nil {
				return err
			}
			warnOfRetiredStore(cmd)
			if err := provider.Logout(cmd.Context()); err != nil {
				return err
			}
			return conclude(cmd, logoutResult{args[0], "completed"}, "Logout completed for %s.", args[0])
		},
	}
}
