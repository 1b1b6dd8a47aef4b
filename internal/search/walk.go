package search

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bot/internal/record"
)

// maxDepth is far beyond any real nesting of stages and child runs.
const maxDepth = 512

var (
	errLink    = errors.New("is a link or a special file, and was not followed")
	errTooDeep = errors.New("is nested too deeply")
)

func (s *searcher) searchRun(dir string) error {
	return s.note(".", s.walk(unix.AT_FDCWD, dir, "", "", 0))
}

// walk searches the directory name in parent. rel is its path in the root run,
// and child the directory of the run that it belongs to.
func (s *searcher) walk(parent int, name, rel, child string, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	fd, err := record.OpenAt(parent, name, unix.O_DIRECTORY)
	if err != nil {
		return unlessAbsent(err)
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return err
	}
	holds := func(file string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == file })
	}
	if holds(record.FileName) {
		child = rel
	}
	descend := s.walk
	if rel != child && holds(record.SessionFile) {
		descend = s.walkAttempt
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !worthOpening(entry, rel == child) })
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return compareNames(a.Name(), b.Name()) })
	for _, entry := range entries {
		inner := path.Join(rel, entry.Name())
		switch {
		case s.alreadySearched(inner):
			continue
		case entry.IsDir():
			err = descend(fd, entry.Name(), inner, child, depth+1)
		case entry.Type().IsRegular():
			err = s.searchFile(fd, inner, child)
		default:
			err = errLink
		}
		if err := s.note(inner, err); err != nil {
			return err
		}
	}
	return nil
}

// walkAttempt is walk for an attempt of a stage, where only child runs can match.
// Not listing it and its captures saves a third of the listings.
func (s *searcher) walkAttempt(parent int, name, rel, child string, depth int) error {
	fd, err := record.OpenAt(parent, name, unix.O_DIRECTORY)
	if err != nil {
		return unlessAbsent(err)
	}
	defer unix.Close(fd)
	rel += "/" + record.ChildrenDir
	return s.note(rel, s.walk(fd, record.ChildrenDir, rel, child, depth+1))
}

// unlessAbsent passes over what was never made, or has been pruned meanwhile.
func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func worthOpening(entry fs.DirEntry, inRunDir bool) bool {
	if inRunDir {
		return entry.Name() == record.FileName || entry.Name() == "stages"
	}
	return entry.IsDir() || entry.Name() == record.SessionFile
}

// alreadySearched reports whether rel lies wholly before the cursor.
func (s *searcher) alreadySearched(rel string) bool {
	if s.run != s.from.Run {
		return false
	}
	here, there := strings.Split(rel, "/"), strings.Split(s.from.File, "/")
	shared := min(len(here), len(there))
	return slices.CompareFunc(here[:shared], there[:shared], compareNames) < 0
}

// compareNames puts counters last and in numeric order, so that a session comes
// before the child runs of its attempts, and item 9 before item 10.
func compareNames(a, b string) int {
	digits := func(name string) int {
		if strings.Trim(name, "0123456789") == "" {
			return len(name)
		}
		return 0
	}
	return cmp.Or(cmp.Compare(digits(a), digits(b)), strings.Compare(a, b))
}
