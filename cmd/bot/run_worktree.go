package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"bot/actors"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/mcp"
	"bot/internal/record"
	"bot/internal/runindex"
	"bot/internal/text"
	"bot/internal/worktree"
	"bot/supervision/process"
	"bot/supervision/sandbox"
)

// worktreeMode is "run", "item", or "" for none.
type worktreeMode string

func (m *worktreeMode) take(flags *pflag.FlagSet) {
	flags.Var(m, "worktree", "work in a fresh git worktree and keep the changes on a branch; =item also gives each FANOUT item its own")
	flags.Lookup("worktree").NoOptDefVal = "run"
	keepOnResume(flags, "worktree")
}

func (m *worktreeMode) Type() string   { return "MODE" }
func (m *worktreeMode) String() string { return string(*m) }

func (m *worktreeMode) Set(typed string) error {
	if typed != "run" && typed != "item" {
		return errors.New("give --worktree or --worktree=item")
	}
	*m = worktreeMode(typed)
	return nil
}

// withGit lends work a git that belongs to no run.
func withGit(policy *sandbox.Policy, environ []string, work func(*worktree.Git) error) error {
	evidence, err := os.MkdirTemp("", "bot-git-")
	if err != nil {
		return err
	}
	spawner := process.NewSpawner(evidence + "/" + record.GroupsDir)
	defer func() { _, _ = spawner.Close(), os.RemoveAll(evidence) }() // every git has been waited for
	if policy != nil {
		spawner.Confine(policy.Reading())
	}
	git, err := worktree.NewGit(spawner, policy, environ)
	if err != nil {
		return failure.Request("value-invalid", "%w", err)
	}
	return work(git)
}

// planting is an accepted choice of worktrees. A nil one is the choice of none.
type planting struct {
	git     *worktree.Git
	root    record.Worktree
	inside  string
	perItem bool
}

// planWorktrees finds where a run's worktree starts, or refuses the run.
func (l launch) planWorktrees(policy *sandbox.Policy, environ []string, servers []mcp.Definition) (*planting, error) {
	if l.options.worktree == "" {
		return nil, nil
	}
	ctx, p := l.cmd.Context(), &planting{perItem: l.options.worktree == "item"}
	return p, withGit(policy, environ, func(git *worktree.Git) error {
		checkout, err := git.Checkout(ctx, l.plan.Workdir)
		if err == nil {
			err = keepServersOut(servers, checkout.Top, p.perItem)
		}
		if err != nil {
			return err
		}
		p.git, p.inside, p.root = git, checkout.Inside, record.Worktree{
			Repository: checkout.Repository, Checkout: checkout.Top, Workspace: l.plan.Workdir,
			Target: checkout.Branch, Origin: checkout.Tip, Base: checkout.Tip,
		}
		if l.donorTrees != nil {
			err = l.followDonor(ctx, p, checkout, policy)
		} else {
			err = l.mindUncommitted(ctx, checkout)
		}
		if err != nil {
			return err
		}
		dirs := []string{"."}
		for _, stage := range l.plan.StagesWithWorkdirs() {
			dirs = append(dirs, stage.Workdir)
		}
		return checkout.Admit(ctx, p.root.Base, dirs)
	})
}

// mindUncommitted sees to changes that a worktree will not have.
func (l launch) mindUncommitted(ctx context.Context, checkout *worktree.Checkout) error {
	files, err := checkout.Uncommitted(ctx)
	switch {
	case err != nil || files == "":
		return err
	case l.donor != "":
		return failure.Request("option-conflict", "the run %s worked in the checkout itself, and a worktree would lack what is uncommitted there (%s); commit it, or leave out --worktree", l.donor, files)
	case !cli.JSON(l.cmd):
		fmt.Fprintln(l.cmd.ErrOrStderr(), text.Inert("bot: the worktree starts at the last commit, without the uncommitted changes to "+files))
	}
	return nil
}

// followDonor starts from the donor's branch, once that has whatever a kill left in its trees.
func (l launch) followDonor(ctx context.Context, p *planting, checkout *worktree.Checkout, policy *sandbox.Policy) (err error) {
	donor, dir := l.donorTrees.Start, l.inv.home.Trees(l.donor)
	if !p.perItem && slices.Contains(donor.Flags, record.Setting{Name: "worktree", Value: "item"}) {
		return failure.Request("option-conflict", "the items of run %s have branches that only --worktree=item merges; leave the option out", l.donor)
	}
	if len(worktree.Left(dir)) > 0 {
		if runindex.LeftProcesses(l.inv.home, l.donor) {
			return failure.Dependency("run-busy", "processes of run %s may still be writing in %s; try again once they have ended", l.donor, dir)
		}
		if err = policy.Reveal(dir); err == nil || errors.Is(err, os.ErrNotExist) {
			err = p.git.Grove(donor.Worktree.Repository, dir).Rescue(ctx)
		}
		if err != nil {
			return failure.Filesystem("the work left in %s cannot be committed; mend that, or remove the folder to go on without it: %w", donor.Worktree.Path, err)
		}
	}
	p.root.Target, p.root.Origin = donor.Worktree.Target, donor.Worktree.Origin
	p.root.Base, err = checkout.TipOf(ctx, l.donorTrees)
	return err
}

// plant gives a run that has its name a place for its trees, in the home: scratch
// is a cache, which may be emptied.
func (p *planting) plant(setup *actors.Setup, dir string) error {
	if p == nil {
		return nil
	}
	grove := p.git.Through(setup.Spawner).Grove(p.root.Repository, dir)
	tree := grove.Main()
	p.root.Path, p.root.Branch = tree.Path, worktree.RunBranch(setup.Start.Run)
	setup.Start.Worktree, setup.Environ = &p.root, worktree.Unbound(setup.Environ)
	setup.Worktrees = &actors.Worktrees{Grove: grove, Root: tree, PerItem: p.perItem, Inside: p.inside}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return setup.Sandbox.Reveal(dir)
}

// resultWorktree is where a run's work is.
type resultWorktree struct {
	Branch    string   `json:"branch,omitempty"`
	Commit    string   `json:"commit,omitempty"`
	Kept      []string `json:"kept,omitempty"` // the first few
	KeptCount int      `json:"keptCount"`
}

func worktreeOf(result actors.Result) *resultWorktree {
	const most = 20
	if result.Start.Worktree == nil {
		return nil
	}
	kept := worktree.Left(filepath.Dir(result.Start.Worktree.Path))
	w := &resultWorktree{Kept: kept[:min(len(kept), most)], KeptCount: len(kept)}
	if result.Change != nil {
		w.Branch, w.Commit = result.Change.Branch, result.Change.Commit
	}
	return w
}

// sayWhereWorkIs tells a person what a JSON result tells a program.
func (l launch) sayWhereWorkIs(result actors.Result) {
	w := worktreeOf(result)
	if w == nil || cli.JSON(l.cmd) {
		return
	}
	say := func(line string) { fmt.Fprintln(l.cmd.ErrOrStderr(), text.Inert(line)) }
	for _, path := range w.Kept {
		say("bot: a worktree is kept, as it may hold work that is on no branch: " + path)
	}
	if more := w.KeptCount - len(w.Kept); more > 0 {
		say(fmt.Sprintf("bot: and %d more beside them", more))
	}
	switch {
	case w.Branch != "" && result.Ending.OK():
		say("bot: the work is on the branch " + w.Branch + ". To bring it in:")
		say("  " + l.commandOn("merge", result.Start.Run))
	case w.Branch != "":
		say("bot: the work so far is on the branch " + w.Branch)
	case result.Ending.OK() && w.KeptCount == 0:
		say("bot: nothing changed in the worktree")
	}
}

func (l launch) commandOn(verb, run string) string {
	command := "bot run " + verb + " " + text.ShellWord(run)
	if l.cmd.Flags().Changed("home") {
		command += " --home " + text.ShellWord(l.inv.home.Dir)
	}
	return command
}
