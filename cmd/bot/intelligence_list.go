package main

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/readout"
)

func init() { register("intelligence", intelligenceListCommand) }

type intelligenceRow struct {
	Name      string            `json:"name,omitempty"` // a fallback has none
	Provider  *string           `json:"provider"`
	Model     string            `json:"model"`
	Reasoning string            `json:"reasoning"`
	Fallback  []intelligenceRow `json:"fallback,omitempty"`
}

func intelligenceListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Show the home's table of intelligences",
		Example: "  bot intelligence list\n  bot intelligence list --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := cli.Home(cmd)
			if err != nil {
				return err
			}
			dir, _ := os.Getwd() // it only shortens the paths in refusals
			config, refusals := assembly.ReadConfig(h.Dir, dir)
			if refusals != nil {
				return refusals
			}
			var rows []intelligenceRow
			for _, name := range config.Names() {
				rows = append(rows, intelligenceRowOf(name, config.Intelligences[name]))
			}
			if len(rows) == 0 {
				return failure.NotFound("intelligence-missing", "the home %s has no intelligences; run: bot init", h.Dir)
			}
			if cli.JSON(cmd) {
				rows, listing := cli.PageOf(rows, cli.Offset{Limit: len(rows)})
				return cli.List(cmd, rows, listing)
			}
			printIntelligences(cmd.OutOrStdout(), rows)
			return nil
		},
	}
}

func intelligenceRowOf(name string, from assembly.Intelligence) intelligenceRow {
	row := intelligenceRow{Name: name, Model: from.Model, Reasoning: from.Reasoning}
	if from.Provider != "" {
		row.Provider = &from.Provider
	}
	for _, fallback := range from.Fallback {
		row.Fallback = append(row.Fallback, intelligenceRowOf("", fallback))
	}
	return row
}

func printIntelligences(w io.Writer, rows []intelligenceRow) {
	table := readout.NewTable("NAME", "PROVIDER", "MODEL", "REASONING", "FALLBACK")
	for _, row := range rows {
		var fallbacks []string
		for _, fallback := range row.Fallback {
			fallbacks = append(fallbacks, fallback.Model)
		}
		table.Row(row.Name, *cmp.Or(row.Provider, new("-")), row.Model, row.Reasoning, strings.Join(fallbacks, ", "))
	}
	table.Print(w)
}
