package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"bot/internal/failure"
)

// ErrUnsafePath is in the chain of OpenBeneath's refusals.
var ErrUnsafePath = errors.New("is not a regular file inside the run's directory")

// OpenBeneath opens the regular file that a record names as rel. A record may
// come from anywhere, so it follows no link, never leaves runDir, and does not
// wait on a FIFO. For a child's file, put the child's directory in rel and not
// in runDir. A missing file gives an error that is fs.ErrNotExist.
func OpenBeneath(runDir, rel string) (*os.File, error) { return openKind(runDir, rel, unix.S_IFREG) }

// Within makes a path from a child's record relative to the root run. It cleans
// nothing, so that OpenBeneath sees whatever is wrong with it.
func Within(child, rel string) string {
	if child == "" {
		return rel
	}
	return child + "/" + rel
}

// ListBeneath lists a directory of a run, in no order, with the care of OpenBeneath.
func ListBeneath(runDir, rel string) ([]fs.DirEntry, error) {
	dir, err := openKind(runDir, rel, unix.S_IFDIR)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

func openKind(runDir, rel string, kind uint32) (*os.File, error) {
	if !fs.ValidPath(rel) || strings.ContainsRune(rel, 0) {
		return nil, unsafePath(rel)
	}
	path := filepath.Join(runDir, rel)
	fd, err := descend(runDir, rel, 0)
	switch {
	case errors.Is(err, unix.ELOOP), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ENAMETOOLONG),
		errors.Is(err, unix.ENXIO), errors.Is(err, unix.EOPNOTSUPP): // the last two are sockets
		return nil, unsafePath(rel)
	case err != nil:
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || uint32(stat.Mode)&unix.S_IFMT != kind { //nolint:unconvert // Mode is narrower on macOS
		unix.Close(fd)
		return nil, unsafePath(rel)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// OpenDirBeneath is OpenBeneath for a directory. The caller closes the descriptor.
func OpenDirBeneath(runDir, rel string) (fd int, err error) {
	if !fs.ValidPath(rel) {
		return -1, unsafePath(rel)
	}
	return descend(runDir, rel, unix.O_DIRECTORY)
}

func descend(runDir, rel string, lastFlags int) (int, error) {
	fd, err := OpenAt(unix.AT_FDCWD, filepath.Clean(runDir), unix.O_DIRECTORY)
	for more := true; more && err == nil; {
		var name string
		parent, flags := fd, lastFlags
		if name, rel, more = strings.Cut(rel, "/"); more {
			flags = unix.O_DIRECTORY
		}
		fd, err = OpenAt(parent, name, flags)
		unix.Close(parent)
	}
	return fd, err
}

// OpenAt opens one name in a directory for reading. It follows no link, so a walk
// by descriptors cannot leave its run.
func OpenAt(dir int, name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(dir, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func unsafePath(rel string) error {
	return failure.Integrity("record-invalid", "%q %w", rel, ErrUnsafePath)
}
