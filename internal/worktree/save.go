package worktree

import (
	"context"
	"errors"
	"os"
	"strings"

	"bot/internal/record"
)

// Saved is a tree's work as it was committed.
type Saved struct {
	record.Change
	Unmerged     []string // files of a half-done merge, committed with their markers
	Repositories []string // changed repositories inside the tree, which no commit can hold
}

// Flaw says why the commit does not stand for finished work, or is "".
func (s Saved) Flaw() string {
	switch {
	case len(s.Repositories) > 0:
		return "no commit can hold the changed git repository inside the worktree, " + someOf(s.Repositories) + "; put such a one in $TMP, or have git ignore it"
	case len(s.Unmerged) > 0:
		return "a merge was left half done in " + someOf(s.Unmerged)
	}
	return ""
}

// Save commits the files as they stand, on top of whatever an agent committed.
// It works in an index of its own, so a lock left on the tree's is no obstacle,
// and the next stage finds files, index and HEAD as they were.
func (t *Tree) Save(ctx context.Context, message string) (Saved, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.save(ctx, message)
}

func (t *Tree) ownIndex() string { return t.lease.Admin + "/bot-index" }

func (t *Tree) apart() place { return t.within().with("GIT_INDEX_FILE=" + t.ownIndex()) }

func (t *Tree) save(ctx context.Context, message string) (Saved, error) {
	if t.lease.Shifting {
		return Saved{}, errors.New("its files were left between two commits")
	}
	state, err := t.survey(ctx)
	if err != nil {
		return Saved{}, err
	}
	if state.dirty || state.head != t.commit {
		commit, err := t.commitFiles(ctx, &state, message)
		if err == nil && commit != t.commit {
			err = t.moveBranch(ctx, commit)
		}
		if err != nil {
			return Saved{}, err
		}
	}
	return Saved{t.change(), state.unmerged, state.repositories}, nil
}

func (t *Tree) change() record.Change {
	change := record.Change{Base: t.lease.Base, Commit: t.commit}
	if t.branched {
		change.Branch = t.lease.Branch
	}
	return change
}

// Branch makes the tree's branch now, for a base that is itself work.
func (t *Tree) Branch(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.moveBranch(ctx, t.commit)
}

func (t *Tree) moveBranch(ctx context.Context, commit string) error {
	err := t.grove.repo.do(ctx, "update-ref", "--no-deref", heads+t.lease.Branch, commit)
	if err == nil {
		t.commit, t.branched = commit, true
	}
	return err
}

// status is what `git status` says of a tree.
type status struct {
	head                            string // "" on a branch with no commit
	dirty                           bool
	newRules                        bool // for what git ignores
	unmerged, repositories, ignored []string
}

func (t *Tree) survey(ctx context.Context) (status, error) {
	if err := errors.Join(discard(t.ownIndex()), discard(t.ownIndex()+".lock")); err != nil {
		return status{}, err
	}
	// A link keeps the index's own time, by which git knows whose times to distrust.
	if os.Link(t.lease.Admin+"/index", t.ownIndex()) != nil {
		if err := t.apart().do(ctx, "read-tree", t.commit); err != nil {
			return status{}, err
		}
	}
	if err := t.unhide(ctx); err != nil {
		return status{}, err
	}
	printed, err := t.apart().run(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=none")
	if err != nil {
		return status{}, err
	}
	state := parseStatus(printed)
	t.lease.Ignored, t.marked = []byte(strings.Join(state.ignored, "\x00")), t.marked || state.newRules
	return state, nil
}

// unhide undoes, in our index, the marks by which an agent can have git overlook
// changes to a file. An index that is still the one we wrote has none.
func (t *Tree) unhide(ctx context.Context) error {
	if now, err := os.Stat(t.ownIndex()); err == nil && t.index != nil && os.SameFile(now, t.index) && now.ModTime().Equal(t.index.ModTime()) {
		return nil
	}
	printed, err := t.apart().run(ctx, "ls-files", "-v", "-z")
	var hidden []string
	for _, line := range fields(printed) {
		// A sparse checkout marks the files that it leaves out in the same way.
		if tag, path, _ := strings.Cut(line, " "); tag == "h" || strings.EqualFold(tag, "s") && exists(t.Path+"/"+path) {
			hidden = append(hidden, path)
		}
	}
	for _, unmark := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err == nil && len(hidden) > 0 {
			t.marked, err = true, t.apart().listing(hidden).do(ctx, "update-index", unmark, "-z", "--stdin")
		}
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func parseStatus(printed string) (s status) {
	for _, line := range fields(printed) {
		if path, is := strings.CutPrefix(line, "! "); is {
			s.ignored = append(s.ignored, strings.TrimSuffix(path, "/"))
			continue
		}
		s.dirty, s.newRules = s.dirty || line[0] != '#', s.newRules || strings.HasSuffix(line, ignoreFile)
		switch head, isHead := strings.CutPrefix(line, "# branch.oid "); {
		case isHead && head != "(initial)":
			s.head = head
		case line[0] == 'u':
			s.unmerged = append(s.unmerged, strings.SplitN(line, " ", 11)[10])
		case line[0] == '?' && strings.HasSuffix(line, "/"): // any other folder is listed file by file
			s.repositories = append(s.repositories, line[2:len(line)-1])
		case line[0] == '1':
			if parts := strings.SplitN(line, " ", 9); parts[5] == gitlink {
				s.repositories = append(s.repositories, parts[8])
			}
		}
	}
	return s
}

// gitlink is the mode of a repository inside another.
const gitlink = "160000"

// commitFiles gives a commit of the files that descends from both HEAD and the
// last save. It makes none if one of those will do.
func (t *Tree) commitFiles(ctx context.Context, state *status, message string) (string, error) {
	paths := []string{"."}
	for _, repository := range state.repositories {
		paths = append(paths, ":(exclude,literal)"+repository)
	}
	if err := t.apart().listing(paths).do(ctx, "add", "--all", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return "", err
	}
	tree, err := t.apart().run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	parents := []string{t.commit}
	if state.head != "" && state.head != t.commit {
		if parents, err = t.withHead(ctx, state); err != nil {
			return "", err
		}
	}
	if same, err := t.filesOf(ctx, parents[0]); err != nil || len(parents) == 1 && same == tree {
		return parents[0], err
	}
	return t.grove.repo.commit(ctx, tree, message, parents...)
}

// filesOf gives a commit's tree object. Items share a base, so git is asked for that once.
func (t *Tree) filesOf(ctx context.Context, commit string) (tree string, err error) {
	g := t.grove
	if commit != t.lease.Base {
		return g.repo.resolve(ctx, commit+"^{tree}")
	}
	g.resolving.Lock()
	defer g.resolving.Unlock()
	if g.bases[commit] == "" {
		if tree, err = g.repo.resolve(ctx, commit+"^{tree}"); err != nil {
			return "", err
		}
		g.bases[commit] = tree
	}
	return g.bases[commit], nil
}

// withHead gives the parents for a tree whose HEAD is not the last save, and adds
// to state the repositories that an agent's commits point into.
func (t *Tree) withHead(ctx context.Context, state *status) ([]string, error) {
	repo := t.grove.repo
	printed, err := repo.run(ctx, append(diffTree(), t.lease.Base, state.head)...)
	if err != nil {
		return nil, err
	}
	for _, edit := range parseEdits(printed)[""] {
		t.marked = t.marked || strings.HasSuffix(edit.path, ignoreFile)
		if strings.HasPrefix(edit.to, gitlink) && exists(t.Path+"/"+edit.path+"/.git") {
			state.repositories = append(state.repositories, edit.path)
		}
	}
	tips, err := repo.run(ctx, "merge-base", "--independent", t.commit, state.head)
	if len(strings.Fields(tips)) == 1 {
		return []string{tips}, err
	}
	return []string{t.commit, state.head}, err
}
