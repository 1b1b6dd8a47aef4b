package worktree

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"bot/internal/failure"
	"bot/internal/record"
)

// Checkout is the user's own working copy.
type Checkout struct {
	Top        string
	Inside     string // the way from Top to the workspace; "" or with a final slash
	Repository string // git's common directory
	Branch     string // "" if HEAD is detached
	Tip        string

	at place
}

// Checkout finds the one that dir is in, and refuses any that cannot have worktrees.
func (g *Git) Checkout(ctx context.Context, dir string) (*Checkout, error) {
	// Not even the index is refreshed, as the checkout is only to be read.
	at := place{git: g, dir: dir}.with("GIT_OPTIONAL_LOCKS=0")
	version, err := at.run(ctx, "version")
	if err != nil {
		return nil, err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil || major*1000+minor < 2038 {
		return nil, failure.Request("value-invalid", "worktrees need git 2.38 or later, and this is %s; upgrade it", version)
	}
	printed, err := at.run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix")
	lines := strings.Split(printed, "\n")
	if err != nil || len(lines) != 3 {
		return nil, failure.Request("value-invalid", "worktrees need a git checkout, and %s is not in one; name one with --in (%v)", dir, err)
	}
	at.dir = lines[0]
	c := &Checkout{Top: lines[0], Repository: lines[1], Inside: lines[2], at: at}
	if c.Tip, err = at.resolve(ctx, "HEAD^{commit}"); err != nil || c.Tip == "" {
		return nil, cmp.Or[error](err, failure.Request("value-invalid", "the checkout %s has no commit for a worktree to start from; commit its files first", c.Top))
	}
	ref, err := at.run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil && !saidNo(err) {
		return nil, err
	}
	c.Branch = strings.TrimPrefix(ref, heads)
	return c, nil
}

// Uncommitted names a few of the files that differ from the tip, or is "".
func (c *Checkout) Uncommitted(ctx context.Context) (string, error) {
	printed, err := c.at.run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
	paths := fields(printed)
	for i, line := range paths {
		paths[i] = line[min(len("XY "), len(line)):]
	}
	return someOf(paths), err
}

// Admit refuses a run from base whose branches could not be made, or that would
// lack one of dirs, which are relative to the workspace.
func (c *Checkout) Admit(ctx context.Context, base string, dirs []string) error {
	if blocker, err := c.at.resolve(ctx, heads+"bot"); err != nil || blocker != "" {
		return cmp.Or[error](err, failure.Request("value-invalid", "git cannot make branches under bot/ while a branch is named bot; rename it: git branch -m bot NAME"))
	}
	for _, dir := range dirs {
		inside := filepath.Join(c.Inside, dir)
		if inside == "." {
			continue
		}
		if found, err := c.at.resolve(ctx, base+":"+inside); err != nil || found == "" {
			return cmp.Or[error](err, failure.Request("value-invalid", "a worktree would not have the folder %s, as no file in it is committed; commit one", filepath.Join(c.Top, inside)))
		}
	}
	return nil
}

// TipOf gives the commit that holds all of an earlier run's own work: its branch,
// or if that is gone, the last commit that it recorded.
func (c *Checkout) TipOf(ctx context.Context, run *record.Summary) (string, error) {
	tree := run.Start.Worktree
	recorded := tree.Base
	if run.Saved != nil {
		recorded = run.Saved.Commit
	}
	for _, name := range []string{heads + tree.Branch, recorded} {
		if tip, err := c.at.resolve(ctx, name+"^{commit}"); tip != "" || err != nil {
			return tip, err
		}
	}
	return "", failure.Integrity("record-invalid", "the work of run %s is not in the repository at %s; restore the branch %s, or start a new run", run.Start.Run, c.Top, tree.Branch)
}

// Land merges a successful run's branch into the checkout, and gives the new tip,
// or "" if there was nothing to bring. Unless it succeeds it changes nothing.
func (g *Git) Land(ctx context.Context, run *record.Summary, squash bool) (tip string, err error) {
	tree := run.Start.Worktree
	err = locked(ctx, tree.Repository, func() error {
		c, err := g.Checkout(ctx, tree.Checkout)
		if err == nil {
			err = c.mayLand(ctx, run)
		}
		if err == nil {
			tip, err = c.merged(ctx, run, squash)
		}
		if err != nil || tip == "" {
			return err
		}
		return c.at.do(context.WithoutCancel(ctx), "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", tip)
	})
	return tip, err
}

func (c *Checkout) mayLand(ctx context.Context, run *record.Summary) error {
	tree := run.Start.Worktree
	if c.Branch != tree.Target {
		const detached = "a detached HEAD"
		return failure.New(failure.StateNotReached, "branch-changed", "the run started from %s, and %s is now on %s; switch back, or run: git merge %s",
			cmp.Or(tree.Target, detached), c.Top, cmp.Or(c.Branch, detached), tree.Branch)
	}
	if tip, err := c.TipOf(ctx, run); err != nil || tip != run.Saved.Commit {
		return cmp.Or[error](err, failure.New(failure.StateNotReached, "branch-changed", "the branch %s has changed since the run ended; to take it as it is now, run: git merge %[1]s", tree.Branch))
	}
	if files, err := c.Uncommitted(ctx); err != nil || files != "" {
		return cmp.Or[error](err, failure.New(failure.StateNotReached, "checkout-dirty", "%s has uncommitted changes (%s); commit or stash them, then merge again", c.Top, files))
	}
	return nil
}

// merged makes the commit that the checkout is to move to.
func (c *Checkout) merged(ctx context.Context, run *record.Summary, squash bool) (string, error) {
	work, branch := run.Saved.Commit, run.Start.Worktree.Branch
	switch base, err := c.at.run(ctx, "merge-base", c.Tip, work); {
	case err != nil || base == work:
		return "", err
	case base == c.Tip && !squash:
		return work, nil
	}
	tree, conflicts, err := c.at.mergeTrees(ctx, c.Tip, work)
	if err != nil || tree == "" {
		return "", cmp.Or[error](err, failure.New(failure.StateNotReached, "merge-conflict",
			"the run's work conflicts with the checkout in %s, so nothing was changed; undo the conflict and merge again, or resolve it with: git merge %s", someOf(conflicts), branch))
	}
	if same, err := c.at.resolve(ctx, c.Tip+"^{tree}"); err != nil || same == tree {
		return "", err
	}
	author := c.at
	if author.do(ctx, "var", "GIT_COMMITTER_IDENT") != nil || author.do(ctx, "var", "GIT_AUTHOR_IDENT") != nil {
		author = author.with(identity...)
	}
	if squash {
		return author.commit(ctx, tree, "Apply the work of run "+run.Start.Run, c.Tip)
	}
	return author.commit(ctx, tree, "Merge "+branch, c.Tip, work)
}
