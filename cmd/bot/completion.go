package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/complete"
	"bot/internal/home"
	"bot/internal/inspect"
)

// maxOffered keeps a shell quick when a run has very many items.
const maxOffered = 200

// offerCompletions teaches the shell a command's arguments by the names that
// they have in its usage line, and the options that take the same things.
func offerCompletions(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return offerWords(placeholderAt(cmd, len(args)), cmd, args, typed)
		}
	}
	for option, placeholder := range map[string]string{"stage": "STAGE", "child": "CHILD", "assembly": "ASSEMBLY", "flow": "FLOW"} {
		if cmd.Flags().Lookup(option) == nil {
			continue
		}
		// This fails only if the command has a completion of its own, which then stands.
		_ = cmd.RegisterFlagCompletionFunc(option, func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return offerWords(placeholder, cmd, args, typed)
		})
	}
}

// offerValues teaches the shell the values of an option.
func offerValues(cmd *cobra.Command, option string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(option, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // its caller has declared it
}

// placeholderAt names a command's argument, counting from 0.
func placeholderAt(cmd *cobra.Command, position int) string {
	placeholders := slices.DeleteFunc(strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use))[1:],
		func(word string) bool { return strings.HasPrefix(word, "-") })
	switch last := len(placeholders) - 1; {
	case last >= 0 && position >= last && strings.HasSuffix(placeholders[last], "..."):
		return strings.TrimSuffix(placeholders[last], "...")
	case position > last:
		return ""
	case placeholders[position] == "NAME" && cmd.Parent().Name() == "assembly":
		return "ASSEMBLY"
	}
	return placeholders[position]
}

func offerWords(placeholder string, cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	const noFiles = cobra.ShellCompDirectiveNoFileComp
	h, err := cli.Home(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	switch placeholder {
	case "RUN":
		return complete.Runs(h, typed), noFiles | cobra.ShellCompDirectiveKeepOrder
	case "ASSEMBLY/FLOW":
		words := complete.Targets(h, typed)
		if len(words) > 0 && strings.HasSuffix(words[0], "/") {
			return words, noFiles | cobra.ShellCompDirectiveNoSpace
		}
		return words, noFiles
	case "ASSEMBLY":
		return complete.Matching(complete.Assemblies(h), typed), noFiles
	case "FLOW":
		return complete.Matching(complete.Flows(h), typed), noFiles
	case "STAGE", "FANOUT", "CHECK", "CHILD":
		words := complete.Matching(wordsOfRun(placeholder, cmd, h, args), typed)
		return words[:min(len(words), maxOffered)], noFiles
	case "DIR":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "", "QUERY", "REQUEST", "TEXT":
		return nil, noFiles
	}
	return nil, cobra.ShellCompDirectiveDefault
}

func wordsOfRun(placeholder string, cmd *cobra.Command, h home.Home, args []string) []string {
	if len(args) == 0 {
		return nil
	}
	child := ""
	if placeholder != "CHILD" {
		child, _ = cmd.Flags().GetString("child") // a command without it reads the root
	}
	run, err := inspect.Open(h, args[0], child)
	switch {
	case err != nil:
		return nil
	case placeholder == "STAGE":
		return run.StageNames()
	case placeholder == "FANOUT":
		return run.FanoutNames()
	case placeholder == "CHECK":
		return run.CheckNames()
	}
	return run.ChildNames()
}
