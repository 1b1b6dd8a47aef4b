package resume

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"bot/internal/files"
	"bot/internal/record"
)

// This file calls the system directly, as package files does: it runs for every
// file of every carried item. It never links to the donor, so that no later
// change to one run can reach the other.

// maxTwin bounds a file that is read whole.
const maxTwin = 1 << 20

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// tree is one copy of a child run's directory.
type tree struct {
	to    string
	twins *files.Twins // of the new run
	refs  []record.Ref // files that must be there, with these hashes
	sizes []int64      // of refs; -1 until met
}

// copyRun copies a child's directory, following no link, and gives the size of each ref.
func copyRun(ctx context.Context, runDir, child, to string, twins *files.Twins, refs ...record.Ref) ([]int64, error) {
	dir, err := record.OpenDirBeneath(runDir, child)
	if err != nil {
		return nil, blame(err)
	}
	defer unix.Close(dir)
	t := tree{to: to + "/", twins: twins, refs: refs, sizes: slices.Repeat([]int64{-1}, len(refs))}
	if err := t.copyDir(ctx, dir, ""); err != nil {
		return nil, err
	}
	if slices.Contains(t.sizes, -1) {
		return nil, blame(fs.ErrNotExist)
	}
	// The record goes last, so that a copy cut short is never taken for finished work.
	return t.sizes, t.copyEntry(ctx, dir, "", record.FileName)
}

// copyDir takes a relative path that is empty or ends in a slash.
func (t *tree) copyDir(ctx context.Context, dir int, relative string) error {
	names, err := list(dir)
	if err != nil {
		return blame(err)
	}
	path := t.to + relative
	if err := files.Mkdir(path[:len(path)-1]); err != nil {
		return err
	}
	for _, name := range names {
		if relative == "" && name == record.FileName {
			continue
		}
		if err := t.copyEntry(ctx, dir, relative, name); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) copyEntry(ctx context.Context, dir int, relative, name string) error {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return blame(err)
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return blame(err)
	}
	relative += name
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return t.copyDir(ctx, fd, relative+"/")
	case unix.S_IFREG:
		var sha string
		if i := slices.IndexFunc(t.refs, func(ref record.Ref) bool { return ref.Path == relative }); i >= 0 {
			sha, t.sizes[i] = t.refs[i].SHA256, stat.Size
			if sha == "" {
				return blame(errAltered)
			}
		}
		if sha == "" && stat.Nlink > 1 && stat.Size <= maxTwin {
			return t.copyTwin(ctx, fd, stat.Size, relative)
		}
		return copyFile(ctx, fd, stat.Size, t.to+relative, sha)
	}
	return blame(files.ErrNotRegular)
}

// copyTwin lets a file that the donor's items shared be shared by their copies.
func (t *tree) copyTwin(ctx context.Context, from int, size int64, relative string) error {
	var text strings.Builder
	if err := stream(ctx, from, size, &text, nil); err != nil {
		return err
	}
	return t.twins.Write(t.to+relative, text.String())
}

func list(dir int) (names []string, err error) {
	buffer := buffers.Get().(*[128 << 10]byte) //nolint:forcetypeassert // the pool holds nothing else
	defer buffers.Put(buffer)
	for {
		n, err := unix.ReadDirent(dir, buffer[:])
		if err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// copyFile reads size bytes, writes them to a new file unless to is empty, and
// checks their hash unless sha is empty.
func copyFile(ctx context.Context, from int, size int64, to, sha string) error {
	var sum hash.Hash
	if sha != "" {
		sum = sha256.New()
	}
	fill := func(out io.Writer) error { return stream(ctx, from, size, out, sum) }
	var err error
	if to == "" {
		err = fill(io.Discard)
	} else {
		err = files.Fill(to, fill)
	}
	if err == nil && sum != nil && hex.EncodeToString(sum.Sum(nil)) != sha {
		return blame(errAltered)
	}
	return err
}

func stream(ctx context.Context, from int, size int64, out io.Writer, sum hash.Hash) error {
	buffer := buffers.Get().(*[128 << 10]byte) //nolint:forcetypeassert // the pool holds nothing else
	defer buffers.Put(buffer)
	for size > 0 && ctx.Err() == nil {
		n, err := unix.Read(from, buffer[:min(size, int64(len(buffer)))])
		if err == nil && n == 0 {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return blame(err)
		}
		if sum != nil {
			sum.Write(buffer[:n])
		}
		if _, err := out.Write(buffer[:n]); err != nil {
			return err
		}
		size -= int64(n)
	}
	return ctx.Err()
}
