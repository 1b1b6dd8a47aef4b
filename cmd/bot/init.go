package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/secrets"
	"bot/internal/setup"
	"bot/internal/text"
	"bot/providers/catalog"
)

func init() { register("", initCommand) }

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up a home whose default intelligence fits your key or local server",
		Long: "Writes the home's config.yaml. With no options it picks a provider that has a credential.\n" +
			"For a new server or model it also writes Pi's models.json.\n" +
			"It changes no file that exists.",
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
	for name, values := range map[string][]string{"reasoning": catalog.Levels, "api": setup.APIs} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // declared just above
	}
	_ = cmd.RegisterFlagCompletionFunc("provider", completeProvider)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		secrets.HideProcess()
		h, err := cli.Home(cmd)
		if err != nil {
			return err
		}
		result, err := setup.Init(cmd.Context(), h, os.Environ(), asked)
		switch {
		case err != nil:
			return err
		case cli.JSON(cmd):
			return cli.Document(cmd, result)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), describeInit(result))
		return err
	}
	return cmd
}

func describeInit(result *setup.Result) string {
	var out strings.Builder
	say := func(line string) { out.WriteString(text.Inert(line) + "\n") }
	for _, path := range result.Created {
		say("Wrote " + path)
	}
	if len(result.Created) == 0 {
		say("Kept " + result.Config)
	}
	say(fmt.Sprintf("The default intelligence is %s, with reasoning %s.", strings.TrimSuffix(result.Model+" from "+result.Provider, " from "), result.Reasoning))
	if result.Needs != "" {
		say("It cannot be used yet, because " + result.Needs)
	} else {
		say(`Next: bot run start ASSEMBLY/FLOW "your request"`)
	}
	return out.String()
}
