package main

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/runindex"
)

func init() { register("home", homeBusyCommand) }

func homeBusyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "busy DIR",
		Short: "Say whether a run is working in a directory",
		Long: `Say whether a live run, or a process that a run left, works in exactly this directory.

What cannot be ruled out counts as busy.`,
		Example: `  bot home busy ../checkout
  bot home busy . --quiet || git pull`,
		Args: cli.Args(1, 1),
	}
	quiet := cmd.Flags().Bool("quiet", false, "print nothing; exit 0 if busy and 1 if idle")
	cli.Exclude(cmd, "quiet", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := cli.Home(cmd)
		if err != nil {
			return err
		}
		dir, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		busy, word, status := runindex.Busy(h, dir), "yes", cli.Status(0)
		if !busy {
			word, status = "no", 1
		}
		if *quiet {
			return status
		}
		data := struct {
			Directory string `json:"directory"`
			Busy      bool   `json:"busy"`
		}{dir, busy}
		return answer(cmd, data, func(w io.Writer) { fmt.Fprintln(w, "Busy: "+word) })
	}
	return cmd
}
