package pifiles

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"bot/internal/jsonfile"
)

const (
	destinationPatience = 30 * time.Second
	sourcePatience      = time.Second
)

// ErrNotEmpty is an auth.json that an import would have to merge with.
var ErrNotEmpty = errors.New("it already holds credentials")

// SourceError is a file that cannot be imported.
type SourceError struct{ Err error }

func (e SourceError) Error() string { return e.Err.Error() }

// Import copies a file of credentials, byte for byte, over a missing or empty
// auth.json, and returns how many providers it has. With none, nothing is written.
func (d Dir) Import(ctx context.Context, source string) (int, error) {
	if err := d.checkSource(source); err != nil {
		return 0, SourceError{err}
	}
	if err := d.create(); err != nil {
		return 0, err
	}
	toLock, err := acquire(ctx, d.AuthPath(), destinationPatience)
	if err != nil {
		return 0, err
	}
	defer toLock.release()
	fromLock, err := acquire(ctx, source, sourcePatience)
	if err != nil {
		return 0, err
	}
	defer fromLock.release()
	return d.copyFrom(source, func() bool { return toLock.held() && fromLock.held() })
}

// checkSource refuses what it can before anything is created or locked.
func (d Dir) checkSource(source string) error {
	info, err := os.Lstat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %s; name the file of credentials to import", source)
	}
	if destination, _ := os.Lstat(d.AuthPath()); os.SameFile(info, destination) {
		return fmt.Errorf("%s is where imports go; name another file", source)
	}
	if err == nil {
		_, err = inspect(filepath.Dir(source), privateDir)
	}
	return err
}

func (d Dir) copyFrom(source string, locked func() bool) (int, error) {
	to, err := snap(d.AuthPath())
	if err != nil {
		return 0, err
	}
	present, err := d.decodeEntries(to.data)
	if err != nil {
		return 0, err
	}
	from, err := snap(source)
	if err != nil {
		return 0, SourceError{err}
	}
	count, err := countCredentials(from.data)
	switch {
	case err != nil:
		return 0, SourceError{corrupt(source, err)}
	case count == 0:
		return 0, nil
	case len(present) > 0:
		return 0, ErrNotEmpty
	}
	return count, Publish(d.AuthPath(), from.data, func(temporary, path string) error {
		if copied, err := snap(temporary); err != nil || !bytes.Equal(copied.data, from.data) || !from.current() || !to.current() || !locked() {
			return fmt.Errorf("%w, or changed a file during the import; try again", ErrBusy)
		}
		return os.Rename(temporary, path)
	})
}

// snapshot is a private file as it was. A missing one has no info.
type snapshot struct {
	path         string
	parent, info fs.FileInfo
	data         []byte
}

func snap(path string) (s snapshot, err error) {
	s.path = path
	s.parent, _ = os.Lstat(filepath.Dir(path)) // read reports what is wrong with either
	s.info, _ = os.Lstat(path)
	if s.data, err = Dir(filepath.Dir(path)).read(path, maxAuth); err != nil || s.info == nil {
		return s, err
	}
	if stat, ok := s.info.Sys().(*syscall.Stat_t); ok && stat.Nlink != 1 {
		return s, &Error{Path: path, Unsafe: true, Cause: path + " has another name, as a hard link", Action: "put a copy in its place"}
	}
	return s, nil
}

func (s snapshot) current() bool {
	now, err := snap(s.path)
	sameFile := s.info == nil && now.info == nil || os.SameFile(s.info, now.info)
	return err == nil && sameFile && os.SameFile(s.parent, now.parent) && bytes.Equal(s.data, now.data)
}

// countCredentials accepts only what Pi would load.
func countCredentials(data []byte) (int, error) {
	entries, err := decodeMembers(data)
	if err != nil {
		return 0, err
	}
	if _, err := decodeEach[Credential](entries); err != nil {
		return 0, err
	}
	for _, id := range slices.Sorted(maps.Keys(entries)) {
		var fields members
		if err := jsonfile.Decode(entries[id], &fields); err != nil || !isCredential(fields) {
			return 0, fmt.Errorf(`provider %q is neither {"type":"api_key","key":...} nor {"type":"oauth","access":...,"refresh":...,"expires":...}`, id)
		}
	}
	return len(entries), nil
}

// isCredential checks presence. Decoding has checked the types, but lets null pass.
func isCredential(fields members) bool {
	null := func(raw []byte) bool { return string(raw) == "null" }
	var kind string
	_ = jsonfile.Decode(fields["type"], &kind) // without one it is of neither kind
	switch kind {
	case APIKey:
		var env members
		_ = jsonfile.Decode(fields["env"], &env) // it is optional
		for _, value := range env {
			if null(value) {
				return false
			}
		}
		return !null(fields["key"]) && !null(fields["env"])
	case OAuth:
		return !slices.ContainsFunc([]string{"access", "refresh", "expires"}, func(name string) bool { return fields[name] == nil || null(fields[name]) })
	}
	return false
}
