// Package scratch lays out the directories behind a stage's slots.
package scratch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"bot/internal/files"
)

// handleDir is the machine's shared temporary directory, unless that is too
// long to leave room for a socket's name.
var handleDir = sync.OnceValue(func() string {
	dir := filepath.Clean(os.TempDir())
	if info, err := os.Stat(dir); err == nil && info.IsDir() && filepath.IsAbs(dir) && len(dir) <= 24 {
		return dir
	}
	return "/tmp"
})

// Tmp is a $TMP: the backing directory, and the short link that agents get.
type Tmp struct{ Path, Handle string }

// NewTmp names the $TMP backed by path.
func NewTmp(path string) Tmp {
	return Tmp{Path: path, Handle: handleDir() + "/bot-" + shortHash(path)}
}

func shortHash(s string) string { return files.Sum([]byte(s)).SHA256[:20] }

// Create makes the directory and its handle.
func (t Tmp) Create() error {
	if err := files.Mkdir(t.Path); err != nil {
		return err
	}
	err := os.Symlink(t.Path, t.Handle)
	if errors.Is(err, fs.ErrExist) && !t.handleIsOurs() {
		return fmt.Errorf("the $TMP handle %s already points somewhere else; remove it", t.Handle)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func (t Tmp) handleIsOurs() bool {
	target, err := os.Readlink(t.Handle)
	return err == nil && target == t.Path
}

// Destroy removes the directory, and the handle if it still names it. The format
// lets nothing else in the handle's place be removed, so that is reported.
func (t Tmp) Destroy() error {
	defer files.Pin(t.Path)()
	var unlinked error
	switch target, err := os.Readlink(t.Handle); {
	case target == t.Path:
		defer files.Pin(t.Handle)()
		unlinked = os.Remove(t.Handle)
	case errors.Is(err, syscall.EINVAL):
		unlinked = fmt.Errorf("the link that was $TMP has been replaced, so %s is left; remove it", t.Handle)
	}
	return errors.Join(files.Remove(t.Path), unlinked)
}

// Empty removes what the directory holds.
func (t Tmp) Empty() error {
	if info, err := os.Lstat(t.Path); err != nil || !info.IsDir() {
		// The agent removed it, or put a link there that must not be followed.
		return errors.Join(files.Remove(t.Path), files.Mkdir(t.Path))
	}
	entries, err := os.ReadDir(t.Path)
	for _, entry := range entries {
		err = errors.Join(err, files.Remove(t.Path+"/"+entry.Name()))
	}
	return err
}

// Entry is a top-level entry of a $TMP, with the bytes at and below it.
type Entry struct {
	Name  string
	Bytes int64
}

// Survey is a $TMP's entries, largest first.
type Survey []Entry

// Survey measures the directory. What cannot be read counts as nothing.
func (t Tmp) Survey() Survey {
	if files.IsEmptyDir(t.Path) { // nearly always, four times a second for every stage
		return nil
	}
	entries, _ := os.ReadDir(t.Path)
	survey := make(Survey, len(entries))
	for i, entry := range entries {
		survey[i] = Entry{entry.Name(), size(t.Path, entry)}
	}
	slices.SortStableFunc(survey, func(a, b Entry) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return survey
}

func size(dir string, entry fs.DirEntry) (total int64) {
	if !entry.IsDir() {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
		return 0
	}
	dir += "/" + entry.Name()
	children, _ := os.ReadDir(dir)
	for _, child := range children {
		total += size(dir, child)
	}
	return total
}

// Within gives an error if the survey found more than ceiling bytes.
func (s Survey) Within(ceiling int64) error {
	var total int64
	for _, entry := range s {
		total += entry.Bytes
	}
	if total > ceiling {
		return fmt.Errorf("$TMP holds %d bytes, over the ceiling of %d; keep less there, or raise tmp-max-bytes in ASSEMBLY.md", total, ceiling)
	}
	return nil
}
