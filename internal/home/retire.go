package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"bot/internal/failure"
)

// retiredPrefix hides a run that is on its way out from every listing.
const retiredPrefix = ".pruned-"

// Locked reports whether the named run has a lock, live or left behind.
func (h Home) Locked(name string) bool {
	_, err := os.Lstat(h.lockPath(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// Claimed is Live for those who would destroy something: a lock counts until
// the kernel proves its holder gone, since a stale timestamp proves nothing.
func (h Home) Claimed(name string) bool {
	dir, info, err := openLock(h.lockPath(name))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer dir.Close()
	return info.Mode()&fs.ModeSticky == 0 || isRemote(dir) || flock(dir, syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// Hold keeps a run from being retired for as long as this process lives, by a
// shared flock on its directory. Where there are no flocks it does nothing.
func (h Home) Hold(name string) {
	// A bare descriptor, since a file would be closed when it is collected.
	if fd, err := syscall.Open(h.RunDir(name), syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0); err == nil {
		_ = syscall.Flock(fd, syscall.LOCK_SH)
	}
}

// Held reports whether some process has a Hold on the run.
func (h Home) Held(name string) bool {
	return !h.unlessHeld(name, func() {})
}

// unlessHeld reports whether it could call act, during which no Hold begins.
func (h Home) unlessHeld(name string, act func()) bool {
	if dir, _, err := openLock(h.RunDir(name)); err == nil {
		defer dir.Close()
		if errors.Is(flock(dir, syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			return false
		}
	}
	act()
	return true
}

// Retire takes a dead run out of the home in one step, so that nobody sees it
// half removed. Retired then lists its directory.
func (h Home) Retire(name string) error {
	var err error
	if !h.unlessHeld(name, func() { err = os.Rename(h.RunDir(name), h.RunDir(retiredPrefix+name)) }) {
		return failure.Dependency("removal-busy", "a resume has begun to read the run %s; try again", name)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return failure.Filesystem("remove the run %s: %w", name, err)
	}
	_ = syscall.Rmdir(h.lockPath(name)) // most runs left none, and a lock alone is no run
	return nil
}

// Retired lists the directories of retired runs, which wait to be deleted.
func (h Home) Retired() []string {
	entries, _ := os.ReadDir(h.Runs()) // what cannot be listed waits for the next time
	var dirs []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), retiredPrefix) {
			dirs = append(dirs, filepath.Join(h.Runs(), entry.Name()))
		}
	}
	return dirs
}
