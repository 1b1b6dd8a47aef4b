package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bot/internal/auth"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/secrets"
	"bot/internal/text"
)

func init() { register("", authCommand) }

func authCommand() *cobra.Command {
	group := &cobra.Command{Use: "auth", Short: "Manage the credentials that bot shares with Pi"}
	for _, cmd := range []*cobra.Command{authListCommand(), authLoginCommand(), authLogoutCommand(), authImportCommand()} {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("home") {
				return failure.Request("option-unknown", "credentials belong to you and not to a home, so `%s` takes no --home; PI_CODING_AGENT_DIR chooses where they are kept", cmd.CommandPath())
			}
			secrets.HideProcess()
			// A signal must not leave the lock held, or the terminal without its echo.
			ctx, stop := cli.UntilSignalled(cmd)
			defer stop()
			cmd.SetContext(ctx)
			return run(cmd, args)
		}
		group.AddCommand(cmd)
		lendExample(group, cmd)
	}
	return group
}

func warnOfRetiredStore(cmd *cobra.Command) {
	if path, exists := auth.Retired(os.Environ()); exists {
		fmt.Fprintf(cmd.ErrOrStderr(), "bot: warning: the retired credential file is no longer read; to copy it, run: bot auth import %s\n", text.Inert(text.ShellWord(path)))
	}
}

// oneProvider is cli.Args without the quoting of a second word, which is likely a key.
func oneProvider(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return failure.Request("argument-extra", "name only the provider, never a key; usage: %s", cmd.UseLine())
	}
	return cli.Args(1, 1)(cmd, args)
}

func completeProvider(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if store, err := auth.Open(os.Environ()); err == nil && len(args) == 0 {
		ids = store.Providers()
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
