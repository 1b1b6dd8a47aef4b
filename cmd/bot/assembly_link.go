package main

import (
	"github.com/spf13/cobra"

	"bot/internal/cli"
)

func init() { register("assembly", assemblyLinkCommand) }

func assemblyLinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "link DIR",
		Short:   "Give a folder a name in the home, so that each run takes your latest edits",
		Example: "  bot assembly link ./review\n  bot assembly link . --name draft",
		Args:    cli.Args(1, 1),
	}
	name := cmd.Flags().String("name", "", "call it `NAME` (default: the folder's name)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := managerOf(cmd)
		if err != nil {
			return err
		}
		entry, err := m.Link(args[0], *name)
		if err != nil {
			return err
		}
		return conclude(cmd, usualRow(entry), "Linked %s to %s", entry.Name, entry.Target)
	}
	return cmd
}
