package audit

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bot/soak/rig"
)

type worktree struct{ Path, Branch, Checkout, Origin string }

func (r *record) worktree() *worktree {
	if start := r.first("run_start"); start != nil {
		return start.Worktree
	}
	return nil
}

// conflicted reports whether the item that e is about could not be merged.
func (r *record) conflicted(e *event) bool {
	return slices.ContainsFunc(r.named("item_conflict"), func(c *event) bool { return c.Stage == e.Stage && c.Call == e.Call })
}

// checkWorktrees has the checkout untouched, no stage's work lost, trees left only
// by a run that was given no time, and a success hold just its successful items.
func checkWorktrees(a *audit) {
	own := a.root.worktree()
	if own == nil {
		return
	}
	git := func(args ...string) string {
		printed, _ := rig.Git(own.Checkout, args...) // a failure shows as missing work
		return printed
	}
	if git("status", "--porcelain") != "" || git("rev-parse", "HEAD") != own.Origin+"\n" {
		a.violated("the checkout was changed")
	}
	trees := filepath.Dir(own.Path)
	if exists(trees) && !a.killed() && len(a.Sent) < 2 {
		a.violated("%s is still there", trees)
	}
	safe := []byte(git(append([]string{"grep", "-h", ""}, strings.Fields(git("for-each-ref", "--format=%(refname)", "refs/heads/bot"))...)...))
	left, _ := filepath.Glob(filepath.Join(trees, "..", "*", "*", "work-*"))
	for _, path := range left {
		content, _ := os.ReadFile(path)
		safe = append(safe, content...)
	}
	for _, r := range a.all {
		for _, mark := range r.marks() {
			if !bytes.Contains(safe, []byte(mark)) {
				a.violated("%s: the work of %s is on no branch and in no tree", r.name, mark)
			}
		}
	}
	if end := a.root.end(); end != nil && end.Cause == success {
		a.checkMerged(git("grep", "-h", "", own.Branch))
	}
}

// marks are what a record's sealed stages wrote in their tree.
func (r *record) marks() (marks []string) {
	for _, end := range r.named("stage_end") {
		for _, start := range r.named("stage_start") {
			if end.Sealed && start.Retry == 1 && start.occurrence() == end.occurrence() {
				marks = append(marks, start.Slots.Input+"\n")
			}
		}
	}
	return marks
}

func (a *audit) checkMerged(merged string) {
	expect := func(r *record, wanted bool) {
		for _, mark := range r.marks() {
			if strings.Contains(merged, mark) != wanted {
				a.violated("%s: the work of %s is on the run's branch: %t", r.name, mark, !wanted)
			}
		}
	}
	expect(a.root, true)
	for _, e := range a.root.named("item_done") {
		item := readRecord(filepath.Join(a.Dir, e.itemDir()), e.itemDir())
		expect(item, e.Cause == success && !a.root.conflicted(e) || item.worktree() == nil)
	}
}
