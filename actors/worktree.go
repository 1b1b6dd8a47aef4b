package actors

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"bot/internal/record"
	"bot/internal/worktree"
	"bot/messages"
	"bot/supervision"
)

// Worktrees is the operator's choice to keep a run's work out of their checkout.
type Worktrees struct {
	*worktree.Grove
	Root    *worktree.Tree // the run's own
	Ready   bool           // Root was opened before the run was born
	PerItem bool
	Inside  string // the way from the top of a tree to the workspace
}

// Workspace is where the root run works.
func (w *Worktrees) Workspace() string { return filepath.Join(w.Root.Path, w.Inside) }

// inOwnTree moves a root run's frame into its worktree, if it is to have one.
func (f frame) inOwnTree() frame {
	if f.Worktrees != nil {
		f.tree, f.workspace = f.Worktrees.Root, f.Worktrees.Workspace()
		f.workdir = f.workspace
	}
	return f
}

// moveTo gives a run that has not started a worktree of its own, where it works
// in the same folders as it would have in its parent's.
func (r *run) moveTo(tree *worktree.Tree, base, branch string) {
	moved := func(dir string) string { return tree.Path + strings.TrimPrefix(dir, r.tree.Path) }
	r.workspace, r.workdir = moved(r.workspace), moved(r.workdir)
	r.tree, r.start.Workdir = tree, r.workdir
	r.start.Worktree = &record.Worktree{Path: tree.Path, Branch: branch, Base: base}
}

// openTree goes on to then once the run's own worktree, if it has one, is ready.
func (r *run) openTree(then func()) {
	if r.start.Worktree == nil {
		then()
		return
	}
	r.through(&treeOpener{member: member{frame: r.frame}, own: r.start.Worktree}, func(messages.Done) {
		r.planted = true
		then()
	})
}

// saveTree commits what a root step did, so that the branch has every finished
// step whatever becomes of the tree.
func (r *run) saveTree(step string, then func()) {
	if !r.planted {
		then()
		return
	}
	r.through(r.keeper("Work of "+step), func(messages.Done) { then() })
}

// closeTree commits what is left, whatever the ending. Work that is not
// committed is no success.
func (r *run) closeTree(ending messages.Ending, then func(messages.Ending)) {
	if r.start.Worktree == nil {
		then(ending)
		return
	}
	keeper := r.keeper(fmt.Sprintf("Work on %s (%s)", r.start.Worktree.Branch, ending.Cause))
	keeper.last = true
	r.Spawn(keeper, func(done messages.Done) {
		if r.change = done.Change; ending.OK() && !done.OK() {
			ending = done.Ending
		}
		then(ending)
	})
}

func (r *run) keeper(message string) *treeKeeper {
	return &treeKeeper{member: member{frame: r.frame}, message: message, planted: r.planted}
}

// treeOpener makes a run's worktree hold its base.
type treeOpener struct {
	member
	own *record.Worktree
}

func (o *treeOpener) Start() {
	o.Insist(func(ctx context.Context) (err error) {
		if !o.isRoot() || !o.Worktrees.Ready {
			err = o.tree.Open(ctx, o.own.Base, o.own.Branch, o.workspace, o.workdir)
		}
		if err == nil && o.isRoot() && o.own.Base != o.own.Origin { // a donor's work
			err = o.tree.Branch(ctx)
		}
		return err
	}, func(err error) {
		if err != nil {
			o.End(o.endingFor(fmt.Errorf("the worktree cannot be made: %w", err)))
			return
		}
		o.End(messages.Succeeded())
	})
}

// treeKeeper commits what is in a run's worktree. No cancellation stops it: only
// a second signal does, by ending every process, and then the tree stays.
type treeKeeper struct {
	member
	message string
	planted bool // the tree was opened, and so may hold work
	last    bool // the run is over, and gives its tree up

	change *record.Change
}

func (k *treeKeeper) Start() {
	if !k.planted {
		k.giveUp(messages.Succeeded())
		return
	}
	supervision.Patiently(k, func(ctx context.Context) (worktree.Saved, error) {
		return k.tree.Save(context.WithoutCancel(ctx), k.message)
	}, k.saved)
}

func (k *treeKeeper) saved(saved worktree.Saved, err error) {
	if err != nil {
		err = fmt.Errorf("the work in %s cannot be committed: %w", k.tree.Path, err)
		k.keep(err.Error(), k.endingFor(err))
		return
	}
	flaw, ending := k.reason(saved.Flaw()), messages.Succeeded()
	k.change = &saved.Change
	k.note(&record.WorktreeSaved{Change: saved.Change, Flaw: flaw})
	// A root run may leave a clone behind, which is then kept. An item's would be missing from the merge.
	if k.last && (len(saved.Unmerged) > 0 || flaw != "" && !k.isRoot()) {
		ending = messages.Failed(record.Rejected, flaw)
	}
	if len(saved.Repositories) > 0 {
		k.keep(flaw, ending)
		return
	}
	k.giveUp(ending)
}

func (k *treeKeeper) keep(reason string, ending messages.Ending) {
	if k.last {
		k.note(&record.WorktreeKept{Path: k.tree.Path, Reason: k.reason(reason)})
	}
	k.finish(ending)
}

func (k *treeKeeper) giveUp(ending messages.Ending) {
	if k.last {
		k.Worktrees.Give(k.tree)
	}
	k.finish(ending)
}

// finish has a root run remove every tree whose work is safe.
func (k *treeKeeper) finish(ending messages.Ending) {
	if !k.last || !k.isRoot() {
		k.End(ending)
		return
	}
	k.Insist(func(ctx context.Context) error {
		return k.Worktrees.Clear(context.WithoutCancel(ctx))
	}, func(err error) {
		if err != nil {
			k.note(&record.WorktreeKept{Path: k.Worktrees.Dir, Reason: k.reason("a worktree cannot be removed: " + err.Error())})
		}
		k.End(ending)
	})
}

func (k *treeKeeper) Settle(ending messages.Ending) {
	ending.Reason = k.reason(ending.Reason)
	k.Report(messages.Done{Ending: ending, Change: k.change})
}
