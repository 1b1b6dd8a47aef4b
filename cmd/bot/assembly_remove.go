package main

import (
	"github.com/spf13/cobra"

	"bot/internal/cli"
)

func init() { register("assembly", assemblyRemoveCommand) }

func assemblyRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Take an assembly out of the home",
		Long: `Take an assembly out of the home: its copy, or its link but never the link's target.
Its runs stay. It is refused while one of them is live.`,
		Example: "  bot assembly remove review",
		Args:    cli.Args(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := managerOf(cmd)
			if err != nil {
				return err
			}
			entry, err := m.Remove(args[0])
			if err != nil {
				return err
			}
			data := struct {
				Name    string `json:"name"`
				Removed bool   `json:"removed"`
			}{entry.Name, true}
			return conclude(cmd, data, "Removed %s", entry.Name)
		},
	}
}
