package worktree

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"bot/internal/files"
	"bot/internal/home"
	"bot/internal/record"
)

const ignoreFile = ".gitignore"

// keepIgnored moves what no commit holds out of a tree that is about to go.
// Nothing tells a build cache from an agent's work, so both are kept.
func (t *Tree) keepIgnored() error {
	if len(t.lease.Ignored) == 0 {
		return nil
	}
	first := filepath.Join(home.IgnoredFrom(t.grove.Dir), filepath.Base(t.Path))
	to := first
	for n := 2; exists(to); n++ { // a tree can be made anew
		to = first + "." + strconv.Itoa(n)
	}
	for _, name := range fields(string(t.lease.Ignored)) {
		if err := t.moveOut(name, filepath.Join(to, name)); err != nil {
			return err
		}
	}
	t.lease.Ignored = nil
	return nil
}

// moveOut follows no link, and passes over what has gone since the save.
func (t *Tree) moveOut(name, to string) error {
	dir, base := path.Dir(name), path.Base(name)
	from, err := record.OpenDirBeneath(t.Path, dir)
	if err == nil {
		defer unix.Close(from)
		if err = files.Mkdir(filepath.Dir(to)); err != nil {
			return err
		}
		if err = unix.Renameat(from, base, unix.AT_FDCWD, to); errors.Is(err, unix.EACCES) {
			// A move writes to the folder that it leaves, and to one that it moves.
			_ = unix.Fchmod(from, 0o700)
			if info, _ := os.Lstat(t.Path + "/" + name); info != nil && info.IsDir() {
				_ = unix.Fchmodat(from, base, 0o700, 0)
			}
			err = unix.Renameat(from, base, unix.AT_FDCWD, to)
		}
	}
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return nil
	}
	return err
}
