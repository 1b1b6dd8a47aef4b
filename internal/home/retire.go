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

// Retire takes a dead run out of the home in one step, so that nobody sees it
// half removed. Retired then lists its directory.
func (h Home) Retire(name string) error {
	if err := os.Rename(h.RunDir(name), h.RunDir(retiredPrefix+name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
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
