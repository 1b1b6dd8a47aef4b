// Package files is the file work that a run repeats for every stage. It calls
// the system directly: os.File adds five system calls to each open, which was
// most of the cost of a small file.
package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// descriptor is an open file. Go restarts interrupted calls on regular files.
type descriptor struct {
	fd   int
	path string
}

func open(path string, flags int, mode uint32) (descriptor, error) {
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC|unix.O_NONBLOCK, mode)
	return descriptor{fd, path}, wrap("open", path, err)
}

func create(path string, mode uint32) (descriptor, error) {
	return open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC|unix.O_NOFOLLOW, mode)
}

func (d descriptor) Write(p []byte) (int, error) {
	written := 0
	for written < len(p) {
		n, err := unix.Write(d.fd, p[written:])
		if err != nil {
			return written, wrap("write", d.path, err)
		}
		written += n
	}
	return written, nil
}

// close returns err, or else the error of closing.
func (d descriptor) close(err error) error {
	if closed := unix.Close(d.fd); err == nil {
		return wrap("close", d.path, closed)
	}
	return err
}

func wrap(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// Write creates or replaces a file.
func Write(path string, data []byte) error {
	d, err := create(path, 0o666)
	if err != nil {
		return err
	}
	_, err = d.Write(data)
	return d.close(err)
}

// Fill creates or replaces a file with what fill writes.
func Fill(path string, fill func(io.Writer) error) error {
	d, err := create(path, 0o666)
	if err != nil {
		return err
	}
	return d.close(fill(d))
}

// Append adds to a file, creating it if need be, and says how much it wrote.
func Append(path string, data []byte) (int, error) { return appendTo(path, data, unix.O_CREAT) }

// Extend is Append to a file that must already be there.
func Extend(path string, data []byte) (int, error) { return appendTo(path, data, 0) }

func appendTo(path string, data []byte, flags int) (int, error) {
	d, err := open(path, flags|unix.O_WRONLY|unix.O_APPEND|unix.O_NOFOLLOW, 0o666)
	if err != nil {
		return 0, err
	}
	n, err := d.Write(data)
	return n, d.close(err)
}

// Sync flushes a file to the disk.
func Sync(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// IsDiskFull reports an error that comes from a full disk or a spent quota.
func IsDiskFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// CheckRoom makes and removes a small file, and fails only if the disk is full.
func CheckRoom(path string) error {
	err := Write(path, []byte{0})
	_ = unix.Unlink(path)
	if IsDiskFull(err) {
		return err
	}
	return nil
}

// Mkdir makes a directory and any missing parents.
func Mkdir(path string) error {
	err := unix.Mkdir(path, 0o777)
	if errors.Is(err, unix.ENOENT) && filepath.Dir(path) != path {
		if err := Mkdir(filepath.Dir(path)); err != nil {
			return err
		}
		err = unix.Mkdir(path, 0o777)
	}
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	return wrap("mkdir", path, err)
}

// MkdirBelow is Mkdir for a path of which little exists yet beneath base.
func MkdirBelow(base, relative string) error {
	for name := range strings.SplitSeq(relative, "/") {
		base += "/" + name
		if err := Mkdir(base); err != nil {
			return err
		}
	}
	return nil
}

// IsEmptyDir reports whether path is a readable directory that holds nothing.
func IsEmptyDir(path string) bool {
	d, err := open(path, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	var buffer [1024]byte // room for . and .. and the longest name
	n, err := unix.ReadDirent(d.fd, buffer[:])
	_, names, _ := unix.ParseDirent(buffer[:max(n, 0)], 1, nil)
	return d.close(err) == nil && names == 0
}
