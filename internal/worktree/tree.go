package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bot/internal/files"
)

// Tree is one worktree. Its HEAD is detached, so that a branch comes to be only
// when there is work for it, and an agent's own branches are never moved.
type Tree struct {
	Path      string
	grove     *Grove
	inherited string // holds the ignored files that it starts with, if any

	mu       sync.Mutex // the subflows of one stage can reach it at once
	lease    lease
	commit   string // holds all that has been saved
	branched bool
	index    fs.FileInfo // as Open left it
	marked   bool        // an agent has changed which files git overlooks, so a reset would lose some or pass them on
}

// within runs git in the tree. It trusts none of the pointers that an agent can
// rewrite, and is confined as the agent was, since a repository that an agent
// made can name programs for git to run.
func (t *Tree) within() place {
	repo := t.grove.repo
	cell := repo.git.policy.Cell(t.Path, t.Path).With([]string{t.lease.Admin, repo.dir + "/objects", repo.dir + "/lfs"})
	return place{git: repo.git, dir: t.Path, cell: cell, env: identity}.with("GIT_DIR="+t.lease.Admin, "GIT_COMMON_DIR="+repo.dir, "GIT_WORK_TREE="+t.Path)
}

// Open makes the tree hold exactly base, and whatever git ignores, for work that
// will go on branch. Dirs are made in it, since git keeps no empty ones.
func (t *Tree) Open(ctx context.Context, base, branch string, dirs ...string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	used := t.lease.Admin != ""
	t.lease.Base, t.lease.Branch, t.commit, t.branched = base, branch, base, false
	if err := errors.Join(os.MkdirAll(t.grove.Dir, 0o700), t.setShifting(true)); err != nil {
		return err
	}
	// What cannot be wiped, such as a folder left read-only, is made anew.
	if !used || t.marked || t.wipe(ctx) != nil {
		if err := t.create(ctx); err != nil {
			return err
		}
	}
	t.marked = false
	t.index, _ = os.Stat(t.lease.Admin + "/index") // without it, a save only looks harder
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o777); err != nil { //nolint:gosec // as git makes them, under the umask
			return err
		}
	}
	return t.setShifting(false)
}

func (t *Tree) create(ctx context.Context) error {
	if err := errors.Join(ctx.Err(), t.destroy(ctx)); err != nil {
		return err
	}
	err := t.grove.change(ctx, func() (err error) {
		if err = ctx.Err(); err != nil {
			return err
		}
		// It is brief, and if cut short can leave an entry that no path leads to.
		if err = t.grove.repo.do(context.WithoutCancel(ctx), "worktree", "add", "--quiet", "--detach", "--no-checkout", t.Path, t.commit); err == nil {
			t.lease.Admin, err = t.readAdmin()
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := t.within().do(ctx, "read-tree", "--reset", "-u", t.commit); err != nil {
		return err
	}
	return t.inheritIgnored(ctx)
}

// lasting are the entries of a tree's admin directory that are no trace of an
// item, as a lock or a half-done merge is.
var lasting = []string{"HEAD", "commondir", "gitdir", "index", "config.worktree", "info", "modules", "reftable", "refs"}

func (t *Tree) wipe(ctx context.Context) error {
	entries, err := os.ReadDir(t.lease.Admin)
	for _, entry := range entries {
		if !slices.Contains(lasting, entry.Name()) {
			err = errors.Join(err, discard(filepath.Join(t.lease.Admin, entry.Name())))
		}
	}
	pointer := t.Path + "/.git"
	if err = errors.Join(err, discard(pointer)); err == nil {
		err = files.Write(pointer, []byte("gitdir: "+t.lease.Admin+"\n"))
	}
	for _, args := range [][]string{{"read-tree", "--reset", "-u", t.commit}, {"update-ref", "--no-deref", "HEAD", t.commit}, {"clean", "-ffdq"}} {
		if err == nil {
			err = t.within().do(ctx, args...)
		}
	}
	return err
}

// remove is for a tree whose work is safe.
func (t *Tree) remove(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Were it killed half-way, what is gone must not be taken for an agent's deletions.
	if !t.lease.Shifting && t.lease.Admin != "" {
		if err := t.setShifting(true); err != nil {
			return err
		}
	}
	if err := t.destroy(ctx); err != nil {
		return err
	}
	return errors.Join(discard(t.leasePath()), discard(t.leasePath()+".new"))
}

func (t *Tree) destroy(ctx context.Context) error {
	if err := t.keepIgnored(); err != nil {
		return fmt.Errorf("the files that git ignores in %s cannot be kept: %w", t.Path, err)
	}
	if admin := t.lease.Admin; admin != "" {
		// Once the tree is gone git may give the name to another, so only its own entry is removed.
		err := t.grove.change(ctx, func() error {
			if owner, err := os.Stat(admin + "/gitdir"); err == nil && owner.Mode().IsRegular() && !t.isNamedIn(admin+"/gitdir") {
				return nil
			}
			return discard(admin)
		})
		if err != nil {
			return err
		}
		t.lease.Admin = ""
	}
	return discard(t.Path)
}

// isNamedIn goes by the run's name and the tree's, as git resolves the rest of the path.
func (t *Tree) isNamedIn(gitdir string) bool {
	content, _ := os.ReadFile(gitdir)
	tree := filepath.Dir(string(content))
	return filepath.Base(tree) == filepath.Base(t.Path) && filepath.Base(filepath.Dir(tree)) == filepath.Base(t.grove.Dir)
}

func discard(path string) error {
	if err := files.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// readAdmin is for a tree that no agent has yet been in.
func (t *Tree) readAdmin() (string, error) {
	pointer, err := os.ReadFile(t.Path + "/.git")
	if err != nil {
		return "", err
	}
	name := filepath.Base(strings.TrimSpace(string(pointer)))
	if name == "." {
		return "", errors.New("git left " + t.Path + "/.git empty")
	}
	return filepath.Join(t.grove.repo.dir, "worktrees", name), nil
}
