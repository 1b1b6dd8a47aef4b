package main

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/secrets"
	"bot/internal/setup"
	"bot/providers/catalog"
)

func init() { register("", initCommand) }

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up a home whose default intelligence fits your key or local server",
		Long: "Writes the home's config.yaml. With no options it picks a provider that has a credential.\n" +
			"For a new server or model it also adds an entry to Pi's models.json.\n" +
			"It changes nothing that you have written.",
		Example: "  bot init\n  bot init --provider openrouter\n  bot init --base-url http://localhost:11434/v1 --model qwen3",
	}
	var asked setup.Request
	flags := cmd.Flags()
	flags.StringVar(&asked.Provider, "provider", "", "use the provider `ID`, or give that name to the server of --base-url")
	flags.StringVar(&asked.Model, "model", "", "use the model `ID` (default: the provider's usual one, or the server's only one)")
	flags.StringVar(&asked.Reasoning, "reasoning", "", "the reasoning `LEVEL` (default medium)")
	flags.StringVar(&asked.BaseURL, "base-url", "", "use the server at `URL`")
	flags.StringVar(&asked.API, "api", "", "the wire `API` that the server speaks (default "+setup.APIs[0]+")")
	flags.IntVar(&asked.ContextWindow, "context-window", 0, "how many `TOKENS` a new model takes (default 128000)")
	offerValues(cmd, "reasoning", catalog.Levels...)
	offerValues(cmd, "api", setup.APIs...)
	_ = cmd.RegisterFlagCompletionFunc("provider", completeProvider)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		secrets.HideProcess()
		h, err := cli.Home(cmd)
		if err != nil {
			return err
		}
		result, err := setup.Init(cmd.Context(), h, os.Environ(), asked)
		if err != nil {
			return err
		}
		return answer(cmd, result, func(w io.Writer) { printInit(w, result) })
	}
	return cmd
}

func printInit(w io.Writer, result *setup.Result) {
	for _, path := range result.Extended {
		sayf(w, "Added %s to %s", result.Model, path)
	}
	for _, path := range result.Created {
		sayf(w, "Wrote %s", path)
	}
	if len(result.Created) == 0 {
		sayf(w, "Kept %s", result.Config)
	}
	sayf(w, "The default intelligence is %s, with reasoning %s.", strings.TrimSuffix(result.Model+" from "+result.Provider, " from "), result.Reasoning)
	if result.Needs != "" {
		sayf(w, "It cannot be used yet, because %s", result.Needs)
	} else {
		sayf(w, `Next: bot run start ASSEMBLY/FLOW "your request"`)
	}
}
