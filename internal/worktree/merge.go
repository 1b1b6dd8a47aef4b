package worktree

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"bot/internal/record"
)

// perCommit bounds the parents of one merge commit.
const perCommit = 128

// Item is one item's committed work.
type Item struct {
	ID string
	record.Change
}

// Merged is what came of merging items.
type Merged struct {
	Commit  string
	Refused map[int]string // why an item was left out, by its place among those given
}

// Merge brings items into the tree and its branch, in the order given. It leaves
// out one that conflicts with what came before, and passes over one that is in already.
func (t *Tree) Merge(ctx context.Context, stage string, items []Item) (Merged, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := t.save(ctx, "Work done during "+stage); err != nil {
		return Merged{}, err
	}
	m := &merger{repo: t.grove.repo.with("GIT_INDEX_FILE=" + t.Path + ".index"), stage: stage, Merged: Merged{t.commit, map[int]string{}}}
	defer os.Remove(t.Path + ".index")
	if err := m.merge(ctx, items); err != nil || m.Commit == t.commit {
		return m.Merged, err
	}
	return m.Merged, t.advance(context.WithoutCancel(ctx), m.Commit)
}

// advance moves a tree that has just been saved to a later commit.
func (t *Tree) advance(ctx context.Context, commit string) error {
	from := t.commit
	if err := t.setShifting(true); err != nil {
		return err
	}
	if err := t.moveBranch(ctx, commit); err != nil {
		return err
	}
	if err := t.apart().do(ctx, "read-tree", "-m", "-u", from, commit); err != nil {
		return err
	}
	for _, stale := range []string{"index.lock", "HEAD.lock", "MERGE_HEAD"} {
		_ = os.Remove(t.lease.Admin + "/" + stale) // an earlier stage's, if any
	}
	if err := os.Rename(t.ownIndex(), t.lease.Admin+"/index"); err != nil {
		return err
	}
	if err := t.within().do(ctx, "update-ref", "--no-deref", "HEAD", commit); err != nil {
		return err
	}
	return t.setShifting(false)
}

// merger applies an item in memory when the files that it changed are still as it
// found them, so that such items cost no process each. Any other goes to git's merge.
type merger struct {
	Merged
	repo  place
	stage string

	files   map[string]string // each path's mode and object, as merged so far
	dirs    map[string]bool   // that there are or have been
	unsent  strings.Builder   // edits that the index has yet to get
	tree    string            // of files; "" if it has yet to be written
	waiting []Item            // in files, and in no commit yet
}

// edit is a change to one path. From and to are a mode and an object.
type edit struct{ path, from, to string }

func absent(entry string) bool { return strings.HasPrefix(entry, "000000") }

func diffTree() []string {
	return []string{"diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}
}

// parseEdits reads diffTree's output, by the commit that heads each part.
func parseEdits(printed string) map[string][]edit {
	edits, commit := map[string][]edit{}, ""
	for parts := fields(printed); len(parts) > 0; parts = parts[1:] {
		if parts[0][0] != ':' {
			commit = parts[0]
			continue
		}
		words := strings.Fields(parts[0][1:])
		parts = parts[1:]
		edits[commit] = append(edits[commit], edit{parts[0], words[0] + " " + words[2], words[1] + " " + words[3]})
	}
	return edits
}

func (m *merger) merge(ctx context.Context, items []Item) error {
	due, err := m.due(ctx, items)
	if err != nil || len(due) == 0 {
		return err
	}
	var pairs strings.Builder
	for _, i := range due {
		pairs.WriteString(items[i].Commit + " " + items[i].Base + "\n")
	}
	printed, err := m.repo.reading(pairs.String()).run(ctx, append(diffTree(), "--stdin")...)
	if err == nil {
		err = m.load(ctx)
	}
	edits := parseEdits(printed)
	for _, i := range due {
		if err == nil {
			err = m.add(ctx, i, items[i], edits[items[i].Commit])
		}
		if err == nil && len(m.waiting) == perCommit {
			err = m.commit(ctx)
		}
	}
	if err != nil {
		return err
	}
	return m.commit(ctx)
}

// due gives the places of the items that have something to bring.
func (m *merger) due(ctx context.Context, items []Item) (due []int, err error) {
	var commits strings.Builder
	for _, item := range items {
		commits.WriteString(item.Commit + "\n")
	}
	kinds, err := m.repo.reading(commits.String()).run(ctx, "cat-file", "--batch-check=%(objecttype)")
	if err != nil {
		return nil, err
	}
	commits.Reset()
	for i, kind := range strings.Split(kinds, "\n")[:len(items)] {
		if kind == "commit" {
			commits.WriteString(items[i].Commit + "\n")
		} else {
			m.Refused[i] = "its commit " + items[i].Commit + " is no longer in the repository"
		}
	}
	printed, err := m.repo.reading(commits.String()+"^"+m.Commit+"\n").run(ctx, "rev-list", "--stdin")
	unmerged := map[string]bool{}
	for commit := range strings.FieldsSeq(printed) {
		unmerged[commit] = true
	}
	for i, item := range items {
		if unmerged[item.Commit] {
			due = append(due, i)
			delete(unmerged, item.Commit) // two items can make the very same commit
		}
	}
	return due, err
}

func (m *merger) load(ctx context.Context) error {
	if err := m.repo.do(ctx, "read-tree", m.Commit); err != nil {
		return err
	}
	printed, err := m.repo.run(ctx, "ls-tree", "-r", "-z", "--full-tree", m.Commit)
	m.files, m.dirs = map[string]string{}, map[string]bool{}
	for _, line := range fields(printed) {
		if entry, name, whole := strings.Cut(line, "\t"); whole {
			words := strings.Fields(entry)
			m.set(name, words[0]+" "+words[2])
		}
	}
	return err
}

func (m *merger) set(name, entry string) {
	if absent(entry) {
		delete(m.files, name)
		return
	}
	m.files[name] = entry
	for dir := path.Dir(name); dir != "." && !m.dirs[dir]; dir = path.Dir(dir) {
		m.dirs[dir] = true
	}
}

// overlaps reports that something else has come to where an edit goes.
func (m *merger) overlaps(e edit) bool {
	if !absent(e.from) {
		return m.files[e.path] != e.from
	}
	for name := e.path; name != "."; name = path.Dir(name) {
		if m.files[name] != "" {
			return true
		}
	}
	return m.dirs[e.path]
}

func (m *merger) add(ctx context.Context, i int, item Item, edits []edit) error {
	tree := ""
	if slices.ContainsFunc(edits, m.overlaps) {
		var conflicts []string
		var err error
		if tree, conflicts, err = m.threeWay(ctx, item); err != nil {
			return err
		}
		if tree == "" {
			m.Refused[i] = fmt.Sprintf("its work, on the branch %s, conflicts with earlier work in %s", item.Branch, someOf(conflicts))
			return nil
		}
		printed, err := m.repo.run(ctx, append(diffTree(), m.tree, tree)...)
		if err != nil {
			return err
		}
		edits = parseEdits(printed)[""]
	}
	for _, e := range edits {
		m.set(e.path, e.to)
		m.unsent.WriteString(e.to + "\t" + e.path + "\x00")
	}
	m.tree, m.waiting = tree, append(m.waiting, item)
	return nil
}

// threeWay merges through a stand-in commit directly on the item's base, so that
// git has no history to search, however many items came before.
func (m *merger) threeWay(ctx context.Context, item Item) (tree string, conflicts []string, err error) {
	if err := m.writeTree(ctx); err != nil {
		return "", nil, err
	}
	ours, err := m.repo.commit(ctx, m.tree, "The items before "+item.ID, item.Base)
	if err != nil {
		return "", nil, err
	}
	return m.repo.mergeTrees(ctx, ours, item.Commit)
}

func (m *merger) writeTree(ctx context.Context) (err error) {
	if m.tree != "" {
		return nil
	}
	if err := m.repo.reading(m.unsent.String()).do(ctx, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	m.unsent.Reset()
	m.tree, err = m.repo.run(ctx, "write-tree")
	return err
}

func (m *merger) commit(ctx context.Context) (err error) {
	if len(m.waiting) == 0 {
		return nil
	}
	message, parents := "Merge items of "+m.stage+"\n", []string{m.Commit}
	for _, item := range m.waiting {
		message, parents = message+"\n"+item.ID, append(parents, item.Commit)
	}
	m.waiting = nil
	if err = m.writeTree(ctx); err == nil {
		m.Commit, err = m.repo.commit(ctx, m.tree, message, parents...)
	}
	return err
}
