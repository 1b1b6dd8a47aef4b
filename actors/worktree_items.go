package actors

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"bot/internal/record"
	"bot/internal/worktree"
	"bot/messages"
	"bot/supervision"
)

// branchOut commits the run's worktree for items to start from, if each is to
// have its own.
func (f *fanout) branchOut(then func()) {
	if f.Worktrees == nil || !f.Worktrees.PerItem {
		then()
		return
	}
	supervision.Patiently(f, func(ctx context.Context) (worktree.Saved, error) {
		saved, err := f.tree.Save(ctx, "Work before "+f.at.Stage)
		if err == nil && len(saved.Unmerged) > 0 {
			err = errors.New(saved.Flaw())
		}
		return saved, err
	}, func(saved worktree.Saved, err error) {
		if err != nil {
			f.End(f.endingFor(fmt.Errorf("the items have no commit to start from: %w", err)))
			return
		}
		f.base = saved.Commit
		then()
	})
}

// unmerged reports that an item which has passed may yet fail, by a conflict.
func (f *fanout) unmerged() bool { return f.base != "" }

// apart puts an item's run in a worktree of its own, if it is to have one.
func (f *fanout) apart(i int, child *run) *run {
	if f.unmerged() {
		within := strings.TrimPrefix(strings.TrimPrefix(f.dir, f.Dir), "/")
		child.moveTo(f.Worktrees.Take(), f.base, worktree.ItemBranch(f.Setup.Start.Run, within, f.at.Stage, f.ledger.items[i].ID))
	}
	return child
}

// merge brings every successful item, carried ones too, into the run's worktree,
// and fails those that conflict. It does so even if too many have failed, so
// that a resume runs the rest on top of what merged.
func (f *fanout) merge(then func()) {
	var items []worktree.Item
	var places []int
	for i, entry := range f.ledger.items {
		if entry.OK() && entry.change != nil && entry.change.Branch != "" {
			items, places = append(items, worktree.Item{ID: entry.ID, Change: *entry.change}), append(places, i)
		}
	}
	supervision.Patiently(f, func(ctx context.Context) (worktree.Merged, error) {
		return f.tree.Merge(ctx, f.at.Stage, items)
	}, func(merged worktree.Merged, err error) {
		if err != nil {
			f.End(f.endingFor(fmt.Errorf("the items cannot be merged: %w", err)))
			return
		}
		for k, i := range places {
			if why, refused := merged.Refused[k]; refused {
				outcome := messages.Failed(record.Rejected, f.reason(why)).Outcome
				f.ledger.overturn(i, outcome)
				f.note(&record.ItemConflict{At: f.at, Item: items[k].ID, Call: i + 1, Outcome: outcome})
			}
		}
		f.note(&record.ItemsMerged{At: f.at, Items: len(items) - len(merged.Refused), Commit: merged.Commit})
		f.base = ""
		then()
	})
}

// overturn fails an item that had passed.
func (l *ledger) overturn(i int, outcome record.Outcome) {
	l.items[i].Outcome = outcome
	l.failed++
}
