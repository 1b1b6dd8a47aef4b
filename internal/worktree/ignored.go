package worktree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"bot/internal/files"
	"bot/internal/record"
)

const ignoreFile = ".gitignore"

// keepIgnored moves what no commit holds out of a tree that is about to go.
// Nothing tells a build cache from an agent's work, so both are kept.
func (t *Tree) keepIgnored() error {
	if len(t.lease.Ignored) == 0 {
		return nil
	}
	tree := filepath.Base(t.Path)
	first := filepath.Join(t.grove.ignored, tree)
	to := first
	// An item's tree can be made anew. The run's own is not, so what is there
	// already is the first part of a move that was cut short.
	for n := 2; tree != mainTree && exists(to); n++ {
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

// inheritIgnored gives a new tree what the steps that it carries left outside
// their commits. A committed file stands over one of the same name.
func (t *Tree) inheritIgnored(ctx context.Context) error {
	if t.inherited == "" || !exists(t.inherited) {
		return nil
	}
	tree, err := os.OpenRoot(t.Path)
	if err != nil {
		return err
	}
	defer tree.Close()
	// Not through an fs.FS, which refuses a name that is not UTF-8.
	return filepath.WalkDir(t.inherited, func(from string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		name := "." + strings.TrimPrefix(from, t.inherited)
		committed, _ := tree.Lstat(name)
		switch {
		case committed == nil:
			return copyEntry(from, entry, tree, name)
		case entry.IsDir() && !committed.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

// copyEntry keeps a file's time, or make would take a stale build for a fresh one.
func copyEntry(from string, entry fs.DirEntry, tree *os.Root, name string) error {
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return tree.Mkdir(name, info.Mode().Perm()|0o700)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return tree.Symlink(target, name)
	case !info.Mode().IsRegular(): // a socket or a pipe holds nothing
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := tree.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close(), tree.Chtimes(name, time.Time{}, info.ModTime()))
}
