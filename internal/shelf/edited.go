package shelf

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"bot/internal/files"
	"bot/internal/home"
)

// editedDir holds the copies that were edited and then replaced by an update.
const editedDir = ".edited"

// isEdited reports whether an installed copy holds what no fetch brings, or
// changed after its note, which is written last. It goes by the inode's time,
// since a file that is moved in keeps its own. What cannot be read is edited.
func isEdited(dir string) (edited bool) {
	var note, found unix.Stat_t
	if unix.Stat(filepath.Join(dir, noteFile), &note) != nil {
		return true
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || name == noteFile {
			return err
		}
		err = unix.Lstat(filepath.Join(dir, name), &found)
		if edited = entry.Name()[0] == '.' || entry.Type() == fs.ModeSymlink || found.Ctim.Nano() > note.Mtim.Nano(); edited {
			return fs.SkipAll
		}
		return err
	})
	return edited || err != nil
}

// keepEdited copies all of an assembly aside, dot-entries and links too, since
// its source cannot give the edits back. It says where.
func keepEdited(h home.Home, entry Entry) (string, error) {
	parent := filepath.Join(h.Assemblies(), editedDir)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	kept := filepath.Join(dir, filepath.Base(entry.Name))
	if err = os.CopyFS(kept, os.DirFS(entry.Dir)); err == nil {
		err = filepath.WalkDir(dir, func(path string, copied fs.DirEntry, err error) error {
			if err != nil || copied.Type() == fs.ModeSymlink {
				return err
			}
			return files.Sync(path)
		})
	}
	if err != nil {
		discard(dir)
	}
	return kept, err
}
