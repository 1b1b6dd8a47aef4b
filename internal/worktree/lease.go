package worktree

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"bot/internal/files"
)

// lease lies beside a tree, and says whose work is in it should the run be killed.
type lease struct {
	Admin  string `json:"admin"` // git's directory for the tree
	Branch string `json:"branch"`
	Base   string `json:"base"`
	// Shifting says that the files are on their way from one commit to another,
	// or to their removal, and so are nobody's work.
	Shifting bool `json:"shifting"`
	// Ignored is the paths that git ignored at the last save, parted by NULs. As
	// a string it would lose a name that is not UTF-8.
	Ignored []byte `json:"ignored,omitempty"`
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
	switch {
	case err != nil:
	case len(saved.Repositories) == 0:
		t.grove.Give(t)
	case filepath.Base(t.Path) == mainTree: // it stays, but the resume needs these
		err = t.keepIgnored()
	}
	return err
}
