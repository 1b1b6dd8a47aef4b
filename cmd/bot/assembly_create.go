package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/scaffold"
	"bot/internal/text"
)

func init() { register("assembly", assemblyCreateCommand) }

func assemblyCreateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "create NAME",
		Short: "Make a new folder with a small assembly that runs",
		Long: `Make the folder NAME with a small assembly that runs: two stages, a gate, and a
script that plays the model's turns, so the first run needs no key.`,
		Example:           "  bot assembly create review\n  bot assembly create bots/triage",
		Args:              cli.Args(1, 1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(args[0])
			if err == nil {
				err = scaffold.Starter(dir)
			}
			if err != nil {
				return err
			}
			typed := asPath(args[0])
			data := struct {
				Path   string `json:"path"`
				Flow   string `json:"flow"`
				Script string `json:"script"`
			}{dir, scaffold.StarterFlow, filepath.Join(dir, scaffold.StarterScript)}
			return answer(cmd, data, func(w io.Writer) {
				start := "bot run start " + text.ShellWord(typed+"/"+scaffold.StarterFlow) + ` "Say hello."`
				sayf(w, "Created %s. Its README.md explains each file.", typed)
				fmt.Fprintln(w, "\nRun it with no key:")
				sayf(w, "  %s --script %s", start, text.ShellWord(typed+"/"+scaffold.StarterScript))
				fmt.Fprintln(w, "Then on your own model:\n  bot init")
				sayf(w, "  %s", start)
			})
		},
	}
}

// asPath spells a path so that no command takes it for a name in the home.
func asPath(path string) string {
	if path = filepath.Clean(path); filepath.IsAbs(path) || strings.HasPrefix(path, "../") {
		return path
	}
	return "./" + path
}
