package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"bot/internal/build"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/readout"
	"bot/internal/secrets"
	"bot/internal/text"
	"bot/providers"
	"bot/providers/connect"
)

func init() { register("model", modelListCommand) }

func modelListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [PROVIDER]",
		Short: "Show the models that an intelligence can name",
		Long: "Shows bot's catalogue under your models.json, with prices in US dollars per million tokens.\n" +
			"Only --live reads a credential or uses the network.",
		Example:           "  bot model list anthropic\n  bot model list openai --live",
		Args:              cli.Args(0, 1),
		ValidArgsFunction: completeProvider,
	}
	live := cmd.Flags().Bool("live", false, "also ask the provider, or each one that has a credential, what it serves")
	paging := cli.OffsetFlags(cmd, cli.DefaultLimit)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		provider := optionalArg(args, 0)
		all, err := listModels(cmd, provider, *live)
		if err != nil {
			return err
		}
		if len(all) == 0 {
			return failure.NotFound("model-missing", "provider %s has no models; list them in models.json, or see what it serves with: bot model list %s --live",
				provider, text.ShellWord(provider))
		}
		return answerRows(cmd, all, *paging, "models", printModels)
	}
	return cmd
}

func listModels(cmd *cobra.Command, provider string, live bool) (all []connect.Entry, err error) {
	resolver := connect.New(connect.Config{Environ: os.Environ(), UserAgent: "bot/" + build.Current().Version})
	defer resolver.Close()
	all, err = resolver.List(provider)
	if errors.As(err, new(*connect.Error)) {
		return nil, failure.Request("provider-unknown", "%w", err)
	}
	if err == nil && live {
		secrets.HideProcess()
		all, err = resolver.ListLive(cmd.Context(), provider)
	}
	if refusal, ok := errors.AsType[*connect.Error](err); ok {
		return nil, failure.Request(refusal.Code, "%w", err)
	}
	if _, ok := errors.AsType[*providers.Failure](err); ok {
		return nil, failure.Dependency("catalog-unavailable", "%w; without --live, no provider is asked", err)
	}
	if err != nil {
		return nil, failure.Integrity("credentials-invalid", "%w", err)
	}
	return all, nil
}

func printModels(w io.Writer, rows []connect.Entry) {
	table := readout.NewTable("PROVIDER", "MODEL", "WINDOW>", "OUTPUT>", "$ IN>", "$ OUT>", "IMAGES", "REASONING", "NOTE")
	for _, row := range rows {
		window, output, in, out, images := "-", "-", "-", "-", "-"
		if row.Source != connect.LiveOnly {
			window, output, images = strconv.Itoa(*row.ContextWindow), strconv.Itoa(*row.MaxTokens), "no"
			if *row.Images {
				images = "yes"
			}
		}
		if row.Cost != nil {
			in, out = fmt.Sprintf("%.4g", row.Cost.Input), fmt.Sprintf("%.4g", row.Cost.Output)
		}
		table.Row(row.Provider, row.Model, window, output, in, out, images, strings.Join(row.Reasoning, ","), modelNote(row))
	}
	table.Print(w)
}

func modelNote(row connect.Entry) string {
	switch {
	case row.Source == connect.LiveOnly:
		return "add to models.json to use"
	case row.Served != nil && !*row.Served:
		return "not in the provider's list"
	case row.Source == connect.Listed:
		return "from models.json"
	}
	return ""
}
