package shelf

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bot/internal/files"
)

// tree is the part of a folder that an installed copy holds.
type tree struct {
	dir     string
	items   []item   // each folder before its contents
	leftOut []string // links and devices, which only what is opaque can be or hold
}

type item struct {
	name string
	mode fs.FileMode
}

// readTree passes over dot-entries, and over the home if that lies within.
func readTree(dir, homeDir string) (*tree, error) {
	t := &tree{dir: dir}
	homeInfo, _ := os.Stat(homeDir) // an absent home is the same as nothing
	return t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case entry.Name()[0] == '.' || os.SameFile(info, homeInfo):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir() || info.Mode().IsRegular():
			t.items = append(t.items, item{name, info.Mode()})
		default:
			t.leftOut = append(t.leftOut, name)
		}
		return nil
	})
}

// copyTo makes dst, and has it on the disk before it returns.
func (t *tree) copyTo(ctx context.Context, dst string, from source) error {
	if err := os.Mkdir(dst, 0o755); err != nil {
		return err
	}
	for _, it := range t.items {
		var err error
		switch to := filepath.Join(dst, it.name); {
		case ctx.Err() != nil:
			err = cancelled()
		case it.mode.IsDir():
			err = os.Mkdir(to, 0o755)
		default:
			_, err = files.Copy(filepath.Join(t.dir, it.name), to, uint32(it.mode.Perm()|0o600))
		}
		if err != nil {
			return err
		}
	}
	if err := writeNote(dst, from); err != nil {
		return err
	}
	for _, it := range t.items {
		if err := files.Sync(filepath.Join(dst, it.name)); err != nil {
			return err
		}
	}
	return files.Sync(dst)
}

// equals compares names, bytes and executable bits. What cannot be read differs.
func (t *tree) equals(other *tree) bool {
	return slices.EqualFunc(t.items, other.items, func(a, b item) bool {
		if a.name != b.name || a.mode.IsDir() || b.mode.IsDir() {
			return a.name == b.name && a.mode.IsDir() == b.mode.IsDir()
		}
		digest, err := files.Hash(filepath.Join(t.dir, a.name))
		return err == nil && (a.mode&0o111 == 0) == (b.mode&0o111 == 0) && files.Verify(filepath.Join(other.dir, b.name), digest.SHA256) == nil
	})
}
