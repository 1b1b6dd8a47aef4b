package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"bot/internal/auth"
	"bot/internal/failure"
	"bot/internal/terminal"
)

type loginResult struct {
	Provider       string `json:"provider"`
	Authenticated  bool   `json:"authenticated"`
	CredentialType string `json:"credentialType"`
}

func authLoginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login PROVIDER",
		Short: "Store a provider's key, or sign in to it",
		Long: "Asks for a key without showing it or, for a provider with OAuth, prints an address to open.\n" +
			"It needs a terminal. Where there is none, put the key in the provider's variable instead.",
		Example:           "  bot auth login anthropic\n  bot auth login openrouter --method key",
		Args:              oneProvider,
		ValidArgsFunction: completeProvider,
	}
	methods := []string{auth.ByKey, auth.ByBrowser, auth.ByDevice}
	asked := cmd.Flags().String("method", "", "log in by `WAY`: key, browser or device (default: OAuth if the provider has it)")
	offerValues(cmd, "method", methods...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *asked != "" && !slices.Contains(methods, *asked) {
			return failure.Request("value-invalid", "--method is key, browser or device")
		}
		provider, err := auth.Find(os.Environ(), args[0])
		if err != nil {
			return err
		}
		person, ok := terminal.Open(os.Stdin, cmd.ErrOrStderr())
		if !ok {
			return failure.Request("terminal-required", "a login needs a terminal, and standard input is not one; run it in one, or put the key in the provider's environment variable")
		}
		method, err := provider.Method(*asked)
		if err != nil {
			return err
		}
		warnOfRetiredStore(cmd)
		if *asked == "" && method != auth.ByKey {
			person.Say("To give an API key instead, press Ctrl-C and add --method key.")
		}
		kind, err := provider.Login(cmd.Context(), person, method)
		if err != nil {
			return err
		}
		return conclude(cmd, loginResult{args[0], true, kind}, "Stored the credential for %s.", args[0])
	}
	return cmd
}
