package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"bot/internal/files"
)

// Grove is the trees of one run, which lie side by side in one directory. It is
// safe for concurrent use.
type Grove struct {
	Dir  string
	repo place // the repository itself, with no checkout

	changing sync.Mutex // git's list of worktrees cannot take two changes at once
	mu       sync.Mutex // guards what follows
	idle     []*Tree
	made     int
}

// Grove touches no file. Repository is git's common directory.
func (g *Git) Grove(repository, dir string) *Grove {
	return &Grove{Dir: dir, repo: g.bare(repository)}
}

func (g *Git) bare(repository string) place {
	return place{git: g, dir: repository, env: identity}.with("GIT_DIR=" + repository)
}

// Main is the run's own tree, not yet opened.
func (g *Grove) Main() *Tree { return g.tree(mainTree) }

const mainTree = "run"

func (g *Grove) tree(name string) *Tree { return &Tree{Path: filepath.Join(g.Dir, name), grove: g} }

// Take gives a tree for an item, one that has been used if there is any. It does not block.
func (g *Grove) Take() *Tree {
	g.mu.Lock()
	defer g.mu.Unlock()
	if last := len(g.idle) - 1; last >= 0 {
		tree := g.idle[last]
		g.idle = g.idle[:last]
		return tree
	}
	g.made++
	return g.tree(strconv.Itoa(g.made))
}

// Give takes back a tree whose work is safe.
func (g *Grove) Give(tree *Tree) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.idle = append(g.idle, tree)
}

// Clear removes the trees that were given back. Left tells of any other.
func (g *Grove) Clear(ctx context.Context) (err error) {
	g.mu.Lock()
	idle := g.idle
	g.idle = nil
	g.mu.Unlock()
	for _, tree := range idle {
		err = errors.Join(err, tree.remove(ctx))
	}
	_ = os.Remove(g.Dir) // only if it is empty
	return err
}

// Left lists the trees in a grove's directory.
func Left(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // most runs have none
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// change runs work that adds a worktree to the repository or removes one.
func (g *Grove) change(ctx context.Context, work func() error) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	return locked(ctx, g.repo.dir, work)
}

// Rescue commits and removes the trees that a dead run left. One whose work
// cannot be made safe stays, and only for the run's own is that an error.
func (g *Grove) Rescue(ctx context.Context) error {
	err := locked(ctx, g.Dir, func() (failed error) {
		for _, path := range Left(g.Dir) {
			name := filepath.Base(path)
			if err := g.tree(name).rescue(ctx); name == mainTree {
				failed = err
			}
		}
		_ = g.Clear(ctx) // what cannot be removed is safe, and is still listed
		return failed
	})
	if len(Left(g.Dir)) == 0 {
		return nil
	}
	return err
}

// lease lies beside a tree, and says whose work is in it should the run be killed.
type lease struct {
	Admin  string `json:"admin"` // git's directory for the tree
	Branch string `json:"branch"`
	Base   string `json:"base"`
	// Shifting says that the files are on their way from one commit to another,
	// or to their removal, and so are nobody's work.
	Shifting bool `json:"shifting"`
}

func (t *Tree) leasePath() string { return t.Path + ".json" }

func (t *Tree) setShifting(shifting bool) error {
	t.lease.Shifting = shifting
	content, err := json.Marshal(t.lease)
	if err == nil {
		err = files.Write(t.leasePath()+".new", content)
	}
	if err != nil {
		return err
	}
	return os.Rename(t.leasePath()+".new", t.leasePath())
}

func (t *Tree) rescue(ctx context.Context) error {
	content, err := os.ReadFile(t.leasePath())
	if err == nil {
		err = json.Unmarshal(content, &t.lease)
	}
	if err != nil {
		return err
	}
	if t.lease.Shifting {
		if t.lease.Admin == "" {
			t.lease.Admin, _ = t.readAdmin() // git may not have got so far
		}
		t.grove.Give(t)
		return nil
	}
	repo := t.grove.repo
	_ = os.Remove(filepath.Join(repo.dir, heads, t.lease.Branch+".lock")) // of a git that died with the run
	if t.commit, err = repo.resolve(ctx, heads+t.lease.Branch); err != nil {
		return err
	}
	if t.branched = t.commit != ""; !t.branched {
		t.commit = t.lease.Base
	}
	saved, err := t.Save(ctx, "Keep the work of a run that was cut short")
	if err == nil && len(saved.Repositories) == 0 {
		t.grove.Give(t)
	}
	return err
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
