package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bot/internal/build"
	"bot/internal/readout"
	"bot/internal/record"
)

func init() { register("", capabilitiesCommand) }

type capabilities struct {
	Runtime       string              `json:"runtime"`
	Version       string              `json:"version"`
	RuntimeSource string              `json:"runtimeSource"`
	RuntimeDigest *string             `json:"runtimeDigest"`
	RecordVersion int                 `json:"recordVersion"`
	Commands      []commandCapability `json:"commands"`
}

type commandCapability struct {
	Operation string             `json:"operation"`
	Command   []string           `json:"command"`
	Usage     string             `json:"usage"`
	Summary   string             `json:"summary"`
	Options   []optionCapability `json:"options"`
}

type optionCapability struct {
	Name       string `json:"name"`
	Short      string `json:"short,omitempty"`
	Value      string `json:"value,omitempty"` // what it takes; a switch takes nothing
	Repeatable bool   `json:"repeatable"`
	Summary    string `json:"summary"`
}

func capabilitiesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "capabilities",
		Short: "List this build's commands and their options",
		Example: `  bot capabilities
  bot capabilities --json | jq -r '.data.commands[].operation'`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			info := build.Current()
			all := capabilities{"bot", info.Version, info.Source(), info.Digest(), record.Version, describeCommands(cmd.Root())}
			return answer(cmd, all, func(w io.Writer) {
				fmt.Fprintf(w, "bot %s, record format %d\n\n", info, record.Version)
				table := readout.NewTable("COMMAND", "OPTIONS")
				for _, command := range all.Commands {
					names := make([]string, len(command.Options))
					for i, option := range command.Options {
						names[i] = option.Name
					}
					table.Row(strings.Join(command.Command, " "), strings.Join(names, " "))
				}
				table.Print(w)
			})
		},
	}
}

func describeCommands(parent *cobra.Command) (commands []commandCapability) {
	for _, cmd := range parent.Commands() {
		switch {
		case !cmd.IsAvailableCommand():
		case cmd.HasSubCommands():
			commands = append(commands, describeCommands(cmd)...)
		default:
			words := strings.Fields(cmd.CommandPath())[1:]
			commands = append(commands, commandCapability{strings.Join(words, "."), words, cmd.UseLine(), cmd.Short, describeOptions(cmd)})
		}
	}
	return commands
}

func describeOptions(cmd *cobra.Command) (options []optionCapability) {
	describe := func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" || flag.Name == "json" && cmd.Annotations[rawOnly] != "" {
			return
		}
		option := optionCapability{Name: "--" + flag.Name}
		option.Value, option.Summary = pflag.UnquoteUsage(flag)
		_, option.Repeatable = flag.Value.(pflag.SliceValue)
		if flag.Shorthand != "" {
			option.Short = "-" + flag.Shorthand
		}
		options = append(options, option)
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)
	return options
}
