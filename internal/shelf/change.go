package shelf

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/home"
)

// A change is made in workDir and takes effect by a rename. What an interrupted
// one leaves there, the next finishes or undoes.
const (
	workDir     = ".changing"
	subjectFile = "name"    // the entry being changed
	freshDir    = "fresh"   // the copy on its way in
	asideDir    = "aside"   // the old copy, until the fresh one is in its place
	removedDir  = "removed" // the entry on its way out

	lockPatience = 10 * time.Second
)

// change is the sole right to alter a home's assemblies.
type change struct {
	home home.Home
	// finishedRemoval names the entry whose interrupted removal this change completed.
	finishedRemoval string
}

// changing calls act with the lock held. busy is the cause of a failure to get it.
func changing(h home.Home, busy string, act func(*change) error) error {
	if err := os.MkdirAll(h.Assemblies(), 0o700); err != nil {
		return failure.Filesystem("prepare the home: %w", err)
	}
	dir, err := os.Open(h.Assemblies())
	if err != nil {
		return err
	}
	defer dir.Close()
	for start := time.Now(); errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > lockPatience {
			return failure.Dependency(busy, "another command is changing the assemblies of %s; try again when it has ended", h.Dir)
		}
	}
	c := &change{home: h}
	if c.finishedRemoval, err = c.settle(); err != nil {
		return err
	}
	err = act(c)
	_, unsettled := c.settle()
	if err != nil {
		return err
	}
	return errors.Join(unsettled, dir.Sync())
}

// settleInterrupted deals with what an interrupted change left, if anything,
// and names the entry that it was removing.
func settleInterrupted(h home.Home, busy string) (removed string, err error) {
	if exists(filepath.Join(h.Assemblies(), workDir)) {
		err = changing(h, busy, func(c *change) error {
			removed = c.finishedRemoval
			return nil
		})
	}
	return removed, err
}

func (c *change) work(name string) string { return filepath.Join(c.home.Assemblies(), workDir, name) }

func (c *change) dirOf(name string) string { return filepath.Join(c.home.Assemblies(), name) }

// begin notes which entry is about to change.
func (c *change) begin(name string) error {
	if err := os.Mkdir(c.work(""), 0o700); err != nil {
		return err
	}
	if err := files.Write(c.work(subjectFile), []byte(name)); err != nil {
		return err
	}
	return files.Sync(c.work(subjectFile))
}

// settle puts back a copy that was set aside and not replaced, and deletes the rest.
func (c *change) settle() (removed string, err error) {
	subject, err := os.ReadFile(c.work(subjectFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if name := string(subject); filepath.IsLocal(name) && !exists(c.dirOf(name)) {
		if exists(c.work(asideDir)) {
			if err := os.Rename(c.work(asideDir), c.dirOf(name)); err != nil {
				return "", failure.Filesystem("put back the old copy of %s: %w", name, err)
			}
		}
		if exists(c.work(removedDir)) {
			removed = name
		}
		for group := path.Dir(name); group != "."; group = path.Dir(group) {
			_ = syscall.Rmdir(c.dirOf(group)) // only if it is empty
		}
	}
	// The note goes last, so that it outlives what it explains.
	for _, name := range []string{freshDir, asideDir, removedDir, ""} {
		if err := files.Remove(c.work(name)); err != nil {
			return "", err
		}
	}
	return removed, nil
}

// publish gives the fresh entry a name that is vacant.
func (c *change) publish(name string) error {
	if err := os.MkdirAll(filepath.Dir(c.dirOf(name)), 0o700); err != nil {
		return err
	}
	return os.Rename(c.work(freshDir), c.dirOf(name))
}

// replace puts the fresh copy in the place of the old: in one step, or in two
// where the filesystem cannot exchange.
func (c *change) replace(name string) error {
	if exchange(c.work(freshDir), c.dirOf(name)) == nil {
		return nil
	}
	if err := os.Rename(c.dirOf(name), c.work(asideDir)); err != nil {
		return err
	}
	return c.publish(name)
}
