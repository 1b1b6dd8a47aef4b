package main

import (
	"strings"

	"github.com/spf13/cobra"

	"bot/internal/build"
	"bot/internal/cli"
)

// groups are the nouns of the command line.
var groups = []struct{ name, short string }{
	{"run", "Start runs, and read what they did"},
	{"assembly", "Check and manage assemblies"},
	{"fleet", "Ask about the workers that run items on other machines"},
	{"home", "Ask about the home, where runs and assemblies are kept"},
	{"intelligence", "See the named choices of model"},
	{"model", "See the catalogue of models"},
}

type registration struct {
	group   string
	command func() *cobra.Command
}

var registered []registration

// register adds a command to a group, or with "" to bot itself. Each command's
// file calls it from init.
func register(group string, command func() *cobra.Command) {
	registered = append(registered, registration{group, command})
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "bot",
		Short:   "Run unattended AI-agent workflows",
		Long:    "bot runs assemblies: folders of prompts, checks and hooks that AI agents work through unattended.",
		Example: "  bot demo\n  bot assembly create review\n  bot init\n  bot run start ./review/main \"Say hello.\"",
		Version: build.Current().String(),
	}
	parents := map[string]*cobra.Command{"": root}
	for _, group := range groups {
		parents[group.name] = &cobra.Command{Use: group.name, Short: group.short}
		root.AddCommand(parents[group.name])
	}
	for _, entry := range registered {
		cmd := entry.command()
		if cmd.Args == nil && !cmd.DisableFlagParsing {
			cmd.Args = cli.Args(0, 0)
		}
		offerCompletions(cmd)
		parents[entry.group].AddCommand(cmd)
		if entry.group != "" {
			lendExample(parents[entry.group], cmd)
		}
	}
	return root
}

// lendExample shows a command's first example in its group's help too.
func lendExample(group, cmd *cobra.Command) {
	first, _, _ := strings.Cut(cmd.Example, "\n")
	group.Example = strings.TrimPrefix(group.Example+"\n"+first, "\n")
}
