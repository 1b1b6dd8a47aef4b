package bundle

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

const (
	maxNameBytes = 4096
	// The most that an entry adds to the tar: its header, a long name and padding.
	entryOverhead = maxNameBytes + 4*512
	// The end of a tar, padded to the blocks that tar programs write.
	trailerBytes = 64 << 10
)

// Limits bound what Extract makes. Zero allows nothing.
type Limits struct {
	Bytes   int64 // of all files together
	Entries int   // files and folders, implied parents included
}

// InvalidError means that the bundle is at fault, so trying again cannot help.
type InvalidError struct{ Reason string }

func (e *InvalidError) Error() string { return "the bundle " + e.Reason }

func invalid(format string, args ...any) error { return &InvalidError{fmt.Sprintf(format, args...)} }

// Extract unpacks a bundle into dir, which it makes if need be. It writes
// nothing outside dir, replaces nothing, and gives no access to other users.
// After an error dir may hold part of the bundle, so extract beside the
// destination and rename.
func Extract(r io.Reader, dir string, limits Limits) error {
	plain, err := gzip.NewReader(r)
	if err != nil {
		return damaged(err)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	// Headers and trailing bytes make no file, and must still come to an end.
	stream := &io.LimitedReader{R: plain, N: limits.Bytes + int64(limits.Entries)*entryOverhead + trailerBytes}
	x := extraction{root: root, limits: limits, folders: map[string]bool{".": true}}
	err = x.all(stream)
	if stream.N == 0 {
		return x.tooLarge()
	}
	return err
}

// damaged blames the bundle for a failure to decode it, and the disk for its own.
func damaged(err error) error {
	if err == nil || errors.As(err, new(*fs.PathError)) {
		return err
	}
	return invalid("is damaged or is not a gzipped tar (%v)", err)
}

type extraction struct {
	root    *os.Root
	limits  Limits
	used    Limits
	folders map[string]bool
}

func (x *extraction) all(stream io.Reader) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // gzip's checksum comes last
			return damaged(err)
		}
		if err != nil {
			return damaged(err)
		}
		if err := x.entry(header, archive); errors.Is(err, fs.ErrExist) {
			return invalid("holds %q, whose name is already taken", header.Name)
		} else if err != nil {
			return err
		}
	}
}

func (x *extraction) entry(header *tar.Header, content io.Reader) error {
	if len(header.Name) > maxNameBytes {
		return invalid("holds a name of more than %d bytes", maxNameBytes)
	}
	name := path.Clean(header.Name)
	if path.IsAbs(name) || strings.Contains("/"+header.Name+"/", "/../") {
		return invalid("holds %q, which leads out of its folder", header.Name)
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return x.folder(name)
	case tar.TypeReg:
		return x.file(name, header, content)
	case tar.TypeXGlobalHeader: // a comment, such as git archive writes
		return nil
	}
	return invalid("holds %q, which %v", header.Name, ErrNotPlain)
}

func (x *extraction) folder(name string) error {
	if x.folders[name] {
		return nil
	}
	if err := x.place(name); err != nil {
		return err
	}
	x.folders[name] = true
	return x.root.Mkdir(name, 0o700)
}

// place counts a new entry and makes its parents.
func (x *extraction) place(name string) error {
	if x.used.Entries++; x.used.Entries > x.limits.Entries {
		return invalid("holds more than %d files and folders", x.limits.Entries)
	}
	return x.folder(path.Dir(name))
}

func (x *extraction) file(name string, header *tar.Header, content io.Reader) error {
	if header.Size > x.limits.Bytes-x.used.Bytes {
		return x.tooLarge()
	}
	x.used.Bytes += header.Size
	if err := x.place(name); err != nil {
		return err
	}
	mode := fs.FileMode(0o600)
	if header.Mode&0o111 != 0 {
		mode = 0o700
	}
	file, err := x.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, header.Size)
	return errors.Join(damaged(err), file.Close())
}

func (x *extraction) tooLarge() error {
	return invalid("unpacks to more than %d bytes", x.limits.Bytes)
}

// Is reports whether path is a regular file that starts as a bundle does.
func Is(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [2]byte
	_, err = io.ReadFull(file, magic[:])
	return err == nil && magic == [2]byte{0x1f, 0x8b}
}
