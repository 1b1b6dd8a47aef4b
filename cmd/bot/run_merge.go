package main

import (
	"os"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/launch"
	"bot/internal/record"
	"bot/internal/worktree"
)

func init() { register("run", runMergeCommand) }

type mergeResult struct {
	Run     string `json:"run"`
	Changed bool   `json:"changed"`
	Commit  string `json:"commit,omitempty"` // the checkout's new tip
}

func runMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge RUN",
		Short: "Bring a successful --worktree run's branch into its checkout",
		Long: `Bring a successful --worktree run's branch into its checkout.

The checkout must be clean, and on the branch that the run started from.
At a conflict nothing is changed, and the command can be given again.`,
		Example: "  bot run merge last\n  bot run merge last --squash",
		Args:    cli.Args(1, 1),
	}
	squash := cmd.Flags().Bool("squash", false, "bring the work in as one commit")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := mergeable(cmd, args[0])
		if err != nil {
			return err
		}
		// A signal must not stop git half-way through the user's files.
		ctx, stop := cli.UntilSignalled(cmd)
		defer stop()
		var tip string
		if err := launch.WithGit(nil, os.Environ(), func(git *worktree.Git) (err error) {
			tip, err = git.Land(ctx, run, *squash)
			return err
		}); err != nil {
			return err
		}
		said := "%[2]s already has all the work of run %[1]s."
		if tip != "" {
			said = "Merged the work of run %s into %s."
		}
		return conclude(cmd, mergeResult{run.Start.Run, tip != "", tip}, said, run.Start.Run, run.Start.Worktree.Checkout)
	}
	return cmd
}

func mergeable(cmd *cobra.Command, asked string) (*record.Summary, error) {
	h, name, err := findRun(cmd, asked)
	if err != nil {
		return nil, err
	}
	fold, err := record.Load(h.RunDir(name), "")
	switch {
	case err != nil:
		return nil, err
	case fold.Start == nil || fold.Start.Worktree == nil:
		return nil, failure.New(failure.StateNotReached, "worktree-missing", "the run %s was not given --worktree, so it has no branch", name)
	case fold.End == nil || !fold.End.OK() || fold.Saved == nil:
		return nil, failure.New(failure.StateNotReached, "run-unsuccessful", "the run %s has not succeeded; let it finish or resume it. Its work so far is on the branches under bot/%[1]s/", name)
	}
	return &fold.Summary, nil
}
