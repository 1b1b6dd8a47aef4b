package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Grove is the trees of one run, which lie side by side in one directory. It is
// safe for concurrent use.
type Grove struct {
	Dir     string
	ignored string // where what git ignores in a tree is kept
	repo    place  // the repository itself, with no checkout

	changing sync.Mutex // git's list of worktrees cannot take two changes at once

	resolving sync.Mutex
	bases     map[string]string // the tree object of each

	mu   sync.Mutex // guards what follows
	idle []*Tree
	made int
}

// Grove touches no file. Repository is git's common directory.
func (g *Git) Grove(repository, dir, ignored string) *Grove {
	return &Grove{Dir: dir, ignored: ignored, repo: g.bare(repository), bases: map[string]string{}}
}

func (g *Git) bare(repository string) place {
	return place{git: g, dir: repository, env: identity}.with("GIT_DIR=" + repository)
}

// Main is the run's own tree, not yet opened. It will start with what its donor,
// if it has one, kept in donorIgnored.
func (g *Grove) Main(donorIgnored string) *Tree {
	tree := g.tree(mainTree)
	if donorIgnored != "" {
		tree.inherited = filepath.Join(donorIgnored, mainTree)
	}
	return tree
}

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
func (g *Grove) Clear(ctx context.Context) error {
	g.mu.Lock()
	idle := g.idle
	g.idle = nil
	g.mu.Unlock()
	var removing errgroup.Group
	removing.SetLimit(atOnce)
	for _, tree := range idle {
		removing.Go(func() error { return tree.remove(ctx) })
	}
	err := removing.Wait()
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
