package main

import (
	"github.com/spf13/cobra"

	"bot/internal/cli"
)

func init() { register("assembly", assemblyInstallCommand) }

func assemblyInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install SOURCE[#SUBDIR]",
		Short: "Copy an assembly into the home, to run it by name",
		Long: `Copy an assembly into the home, to run it by name.

SOURCE is a folder, a bundle, or an address that git can clone. An assembly with
faults is refused. Installing runs nothing of the assembly; running it does.`,
		Example: `  bot assembly install ./review
  bot assembly install review.bot.tgz
  bot assembly install https://example.com/team/bots.git#review --name team/review`,
		Args: cli.Args(1, 1),
	}
	name := cmd.Flags().String("name", "", "call it `NAME` (default: the last part of the source)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := managerOf(cmd)
		if err != nil {
			return err
		}
		ctx, stop := cli.UntilSignalled(cmd)
		entry, err := m.Install(ctx, args[0], *name)
		stop()
		if err != nil {
			return err
		}
		return conclude(cmd, usualRow(entry), "Installed %s from %s", entry.Name, entry.Source())
	}
	return cmd
}
