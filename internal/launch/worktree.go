package launch

import (
	"context"
	"errors"
	"os"
	"slices"

	"bot/actors"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/record"
	"bot/internal/runindex"
	"bot/internal/worktree"
	"bot/supervision/process"
	"bot/supervision/sandbox"
)

// WithGit lends work a git that belongs to no run.
func WithGit(policy *sandbox.Policy, environ []string, work func(*worktree.Git) error) error {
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

	donorIgnored string
}

// planWorktrees finds where a run's worktree starts, or refuses the run.
func (r *Run) planWorktrees(ctx context.Context) error {
	if r.Worktree == "" {
		return nil
	}
	p := &planting{perItem: r.Worktree == TreePerItem}
	r.trees = p
	return WithGit(r.policy, r.cast.Environ, func(git *worktree.Git) error {
		checkout, err := git.Checkout(ctx, r.Plan.Workdir)
		if err == nil {
			err = keepServersOut(r.servers, checkout.Top, p.perItem)
		}
		if err != nil {
			return err
		}
		p.git, p.inside, p.root = git, checkout.Inside, record.Worktree{
			Repository: checkout.Repository, Checkout: checkout.Top, Workspace: r.Plan.Workdir,
			Target: checkout.Branch, Origin: checkout.Tip, Base: checkout.Tip,
		}
		if r.donorTrees != nil {
			err = r.followDonor(ctx, p, checkout)
		} else {
			err = r.mindUncommitted(ctx, checkout)
		}
		if err != nil {
			return err
		}
		dirs := []string{"."}
		for _, stage := range r.Plan.StagesWithWorkdirs() {
			dirs = append(dirs, stage.Workdir)
		}
		return checkout.Admit(ctx, p.root.Base, dirs)
	})
}

// mindUncommitted sees to changes that a worktree will not have.
func (r *Run) mindUncommitted(ctx context.Context, checkout *worktree.Checkout) error {
	files, err := checkout.Uncommitted(ctx)
	switch {
	case err != nil || files == "":
		return err
	case r.Donor != "":
		return failure.Request("option-conflict", "the run %s worked in the checkout itself, and a worktree would lack what is uncommitted there (%s); commit it, or leave out --worktree", r.Donor, files)
	}
	r.Notify("the worktree starts at the last commit, without the uncommitted changes to " + files)
	return nil
}

// followDonor starts from the donor's branch, once that has whatever a kill left in its trees.
func (r *Run) followDonor(ctx context.Context, p *planting, checkout *worktree.Checkout) (err error) {
	donor, dir := r.donorTrees.Start, r.Home.Trees(r.Donor)
	if !p.perItem && slices.Contains(donor.Flags, record.Setting{Name: "worktree", Value: TreePerItem}) {
		return failure.Request("option-conflict", "the items of run %s have branches that only --worktree=item merges; leave the option out", r.Donor)
	}
	if len(worktree.Left(dir)) > 0 {
		if runindex.LeftProcesses(r.Home, r.Donor) {
			return failure.Dependency("run-busy", "processes of run %s may still be writing in %s; try again once they have ended", r.Donor, dir)
		}
		if err = r.policy.Reveal(dir); err == nil || errors.Is(err, os.ErrNotExist) {
			err = p.git.Grove(donor.Worktree.Repository, dir, r.Home.Ignored(r.Donor)).Rescue(ctx)
		}
		if err != nil {
			return failure.Filesystem("the work left in %s cannot be committed; mend that, or remove the folder to go on without it: %w", donor.Worktree.Path, err)
		}
	}
	p.donorIgnored = r.Home.Ignored(r.lastInTree)
	p.root.Target, p.root.Origin = donor.Worktree.Target, donor.Worktree.Origin
	p.root.Base, err = checkout.TipOf(ctx, r.donorTrees)
	return err
}

// plant gives a run that has its name a place for its trees, in the home: scratch
// is a cache, which may be emptied.
func (p *planting) plant(setup *actors.Setup, h home.Home) error {
	if p == nil {
		return nil
	}
	dir := h.Trees(setup.Start.Run)
	grove := p.git.Through(setup.Spawner).Grove(p.root.Repository, dir, h.Ignored(setup.Start.Run))
	tree := grove.Main(p.donorIgnored)
	p.root.Path, p.root.Branch = tree.Path, worktree.RunBranch(setup.Start.Run)
	setup.Start.Worktree, setup.Environ = &p.root, worktree.Unbound(setup.Environ)
	setup.Worktrees = &actors.Worktrees{Grove: grove, Root: tree, PerItem: p.perItem, Inside: p.inside}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return setup.Sandbox.Reveal(dir)
}
