package shelf

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"bot/assembly"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/runindex"
)

// The causes of a failure to get the lock.
const (
	updateBusy  = "update-busy"
	removalBusy = "removal-busy"
)

// Manager changes the assemblies of a home.
type Manager struct {
	Home      home.Home
	CallerDir string // absolute; relative paths start here
	MayPrompt bool   // somebody is at a terminal to answer git
	Warn      func(format string, args ...any)
}

// Install copies the assembly at SOURCE[#subdir] into the home. An empty name
// takes the source's own.
func (m Manager) Install(ctx context.Context, word, name string) (Entry, error) {
	from, err := parseSource(word, m.CallerDir)
	if err != nil {
		return Entry{}, err
	}
	name = cmp.Or(name, from.usualName())
	if err := checkVacant(m.Home, name); err != nil {
		return Entry{}, err
	}
	err = m.fetch(ctx, from, func(fetched *tree) error {
		return m.add(name, func(fresh string) error { return fetched.copyTo(ctx, fresh, from) })
	})
	entry, _ := entryAt(m.Home, name)
	return entry, err
}

// Link names a folder in the home, so that edits to it apply to the next run.
func (m Manager) Link(dir, name string) (Entry, error) {
	target := filepath.Clean(dir)
	if !filepath.IsAbs(dir) {
		target = filepath.Join(m.CallerDir, dir)
	}
	if info, err := os.Stat(target); dir == "" || err != nil || !info.IsDir() {
		return Entry{}, refuse(assembly.PathMissing, dir, "There is no folder at this path. A bundle or a repository is installed, not linked.")
	}
	name = cmp.Or(name, filepath.Base(target))
	if err := checkVacant(m.Home, name); err != nil {
		return Entry{}, err
	}
	err := m.add(name, func(fresh string) error { return os.Symlink(target, fresh) })
	entry, _ := entryAt(m.Home, name)
	if err == nil && entry.Broken {
		m.Warn("%s has no ASSEMBLY.md, so %s is broken until it has one", target, name)
	}
	return entry, err
}

func (m Manager) add(name string, create func(fresh string) error) error {
	return changing(m.Home, updateBusy, func(c *change) error {
		if err := checkVacant(m.Home, name); err != nil { // again, now that it cannot change
			return err
		}
		if err := c.begin(name); err != nil {
			return err
		}
		if err := create(c.work(freshDir)); err != nil {
			return err
		}
		return c.publish(name)
	})
}

func (m Manager) fetch(ctx context.Context, from source, use func(*tree) error) error {
	return from.fetch(ctx, m.MayPrompt, func(dir string) error {
		fetched, err := readTree(dir, m.Home.Dir)
		if err != nil {
			return err
		}
		if left := fetched.leftOut; len(left) > 0 {
			m.Warn("links and devices in opaque folders are not copied: %d in %s, the first at %s", len(left), from.shown(), left[0])
		}
		return use(fetched)
	})
}

// Updatable lists the entries for Update: the named one, or with "" all.
func (m Manager) Updatable(name string) ([]Entry, error) {
	if _, err := settleInterrupted(m.Home, updateBusy); err != nil {
		return nil, err
	}
	if name == "" {
		return List(m.Home)
	}
	entry, err := find(m.Home, name)
	return []Entry{entry}, err
}

// Update fetches a copy again, and reports whether it differed. A link is
// always up to date. After a failure the old copy stands.
func (m Manager) Update(ctx context.Context, entry Entry) (changed bool, err error) {
	switch {
	case ctx.Err() != nil:
		return false, cancelled()
	case entry.Kind == Linked:
		return false, nil
	case entry.source == "":
		return false, refuse(sourceUnknown, entry.Name, "This copy has no %s to say where it came from. Remove it and install it again.", noteFile)
	}
	from, err := parseSource(entry.source, "")
	if err = cmp.Or(err, m.checkIdle(entry)); err != nil {
		return false, err
	}
	err = m.fetch(ctx, from, func(fetched *tree) error {
		return changing(m.Home, updateBusy, func(c *change) (err error) {
			changed, err = m.refresh(ctx, c, entry, fetched, from)
			return err
		})
	})
	return changed, err
}

func (m Manager) refresh(ctx context.Context, c *change, entry Entry, fetched *tree, from source) (changed bool, err error) {
	if now, _ := entryAt(m.Home, entry.Name); now.source != entry.source {
		return false, refuse(assembly.AssemblyUnknown, entry.Name, "This was removed or replaced while it was being fetched.")
	}
	if err := m.checkIdle(entry); err != nil { // a run may have started during the fetch
		return false, err
	}
	if err := c.begin(entry.Name); err != nil {
		return false, err
	}
	old, err := readTree(entry.Dir, m.Home.Dir)
	if err == nil && old.equals(fetched) {
		if err := writeNote(c.work(""), from); err != nil {
			return false, err
		}
		return false, os.Rename(c.work(noteFile), filepath.Join(entry.Dir, noteFile))
	}
	if err := fetched.copyTo(ctx, c.work(freshDir), from); err != nil {
		return false, err
	}
	if isEdited(entry.Dir) {
		kept, err := keepEdited(m.Home, entry)
		if err != nil {
			return false, failure.Filesystem("keep the edited copy of %s: %w", entry.Name, err)
		}
		m.Warn("%s was edited since it was fetched; the edited copy is kept in %s", entry.Name, kept)
	}
	return true, c.replace(entry.Name)
}

// Remove takes a copy or a link out of the home. It leaves a link's target alone.
func (m Manager) Remove(name string) (Entry, error) {
	if removed, err := settleInterrupted(m.Home, removalBusy); err != nil || removed != "" && removed == filepath.Clean(name) {
		return Entry{Name: removed}, err
	}
	entry, err := find(m.Home, name)
	if err != nil {
		return entry, err
	}
	return entry, changing(m.Home, removalBusy, func(c *change) error {
		if err := m.checkIdle(entry); err != nil {
			return err
		}
		if err := c.begin(entry.Name); err != nil {
			return err
		}
		return os.Rename(entry.Dir, c.work(removedDir))
	})
}

// checkIdle refuses an entry that a live run was started from. A run that has
// yet to say what it runs may be such a one.
func (m Manager) checkIdle(entry Entry) error {
	runs, err := m.Home.RunNames()
	if err != nil {
		return err
	}
	for _, run := range runs {
		if live, err := m.Home.Live(run); !live && err == nil {
			continue
		}
		if used := runindex.Summarize(m.Home, run).Assembly; used == entry.Name || used == entry.Dir || used == "" {
			return refuse(inUse, entry.Name, "The run %s is live. Wait for it to end, or stop it.", run)
		}
	}
	return nil
}
