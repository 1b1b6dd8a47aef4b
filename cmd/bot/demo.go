package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/home"
	"bot/internal/progress"
	"bot/internal/record"
	"bot/internal/scaffold"
	"bot/internal/text"
)

func init() { register("", demoCommand) }

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Run a built-in example, with no key or network",
		Long: `Run a built-in example, with no key or network.

Four agents each write a changelog line at once, and a gate sends one back for a
shorter line. The tools, gate and record are real; a script plays the model's turns.

The demo has a home of its own, and leaves yours alone. It leaves nothing behind
unless you name a new folder, DIR, to keep the example and its run in.`,
		Example: "  bot demo\n  bot demo tour && bot run show last --home tour/home",
		Args:    cli.Args(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				kept := text.ShellWord(asPath(args[0]) + "/home")
				return runDemo(cmd, args[0], true, "To see what happened", "bot run show last --home "+kept, "bot run view last --home "+kept)
			}
			temporary, err := os.MkdirTemp("", "bot-demo-")
			if err != nil {
				return failure.Filesystem("make a folder for the demo (TMPDIR moves it): %w", err)
			}
			defer func() { _ = files.Remove(temporary) }() // it holds only the example
			return runDemo(cmd, temporary+"/changelog", false, "To keep the example and its run, or to start your own", "bot demo DIR", "bot assembly create NAME")
		},
	}
}

// runDemo writes the example to dir, has `bot run start` run it, and offers what to type next.
func runDemo(cmd *cobra.Command, dir string, kept bool, offer string, next ...string) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = scaffold.Changelog(dir)
	}
	if err == nil {
		err = os.Setenv("XDG_CACHE_HOME", dir+"/cache")
	}
	if err != nil {
		return err
	}
	start, _, err := cmd.Root().Find([]string{"run", "start"})
	if err != nil {
		return err
	}
	start.InitDefaultHelpFlag() // which also gathers the inherited options
	start.SetContext(cmd.Context())
	if mode, ok := start.Flags().Lookup("progress").Value.(*progress.Mode); ok && !kept {
		*mode = progress.Unkept
	}
	err = start.RunE(start, []string{
		dir + "/assembly/draft", "Draft the changelog.", "--in", dir + "/workspace", "--script", dir + "/script.json", "--home", dir + "/home",
	})
	if err != cli.Status(0) || cli.JSON(cmd) { //nolint:errorlint // a run's own status is never wrapped
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "\nFour agents wrote these lines at once, and a gate sent one back for a shorter line.")
	own := home.Home{Dir: dir + "/home"}
	if run, err := own.Find(home.Last); kept && err == nil {
		sayf(cmd.ErrOrStderr(), "The record is %s/%s", own.RunDir(run), record.FileName)
	}
	sayf(cmd.ErrOrStderr(), "%s:", offer)
	for _, command := range next {
		sayf(cmd.ErrOrStderr(), "  %s", command)
	}
	return nil
}
