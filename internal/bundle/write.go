// Package bundle carries a folder as one stream: a gzipped tar of files and
// folders, and nothing else. Of a file it keeps the name, the bytes and whether
// it is executable, so equal folders give equal bundles.
package bundle

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// ErrNotPlain is the fault of an entry that is a link, a pipe or a device.
var ErrNotPlain = errors.New("is not a plain file or a folder")

// A compressor takes about a megabyte, which is far more than most bundles.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// List names every file and folder beneath dir, for Write. It follows no link.
func List(dir string) ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// Write bundles the named entries of dir, given as slash-separated relative
// paths in any order. Naming a folder adds the folder alone, not what it holds;
// the parents of an entry need not be named.
func Write(w io.Writer, dir string, files []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	compressed, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressed)
	compressed.Reset(w)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if err := add(archive, root, name); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return compressed.Close()
}

func add(archive *tar.Writer, root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: 0o755, ModTime: time.Unix(0, 0)}
	switch {
	case info.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
		return archive.WriteHeader(header)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%q %w", name, ErrNotPlain)
	case info.Mode()&0o111 == 0:
		header.Mode = 0o644
	}
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return err
	}
	defer file.Close()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	n, err := io.Copy(archive, io.LimitReader(file, header.Size+1))
	if errors.Is(err, tar.ErrWriteTooLong) || err == nil && n != header.Size {
		return fmt.Errorf("%q changed while it was being bundled", name)
	}
	return err
}
