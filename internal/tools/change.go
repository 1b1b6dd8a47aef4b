package tools

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

var errDamaged = errors.New("the old contents could not be put back")

// One call at a time, of any session, changes a file. The inode's lock covers
// all its names. The path's comes first, so that calls do not queue on an inode
// that is about to be swapped.
var pathLocks, inodeLocks stripes

type stripes [256]sync.Mutex

func (s *stripes) lock(key uint64) *sync.Mutex {
	mutex := &s[key%uint64(len(s))]
	mutex.Lock()
	return mutex
}

// maxOpenings bounds the wait for a file that others keep swapping.
const maxOpenings = 1000

// change replaces the contents of a file with what compose makes of it. When
// it fails, the file is as it was.
func (w *Workspace) change(ctx context.Context, typed string, create bool, compose func(*file) ([]byte, error)) error {
	path, err := w.Expand(typed)
	if err != nil {
		return err
	}
	hash := fnv.New64a()
	hash.Write([]byte(path))
	defer pathLocks.lock(hash.Sum64()).Unlock()
	// A child forked now would hold the file open for writing, and until it
	// let go nobody could execute the file.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for range maxOpenings {
		if err := ctx.Err(); err != nil {
			return err
		}
		f, created, err := w.openToChange(path, create)
		if err != nil {
			return err
		}
		if current, err := w.changeLocked(f, created, compose); current {
			return err
		}
	}
	return errors.New("something else keeps replacing it")
}

func (w *Workspace) openToChange(path string, create bool) (f *file, created bool, err error) {
	flags := unix.O_RDWR
	if create {
		flags |= unix.O_CREAT
		f, err = w.open(path, flags|unix.O_EXCL, 0o666)
		if errors.Is(err, unix.ENOENT) {
			if err = os.MkdirAll(path[:strings.LastIndexByte(path, '/')+1], 0o777); err == nil {
				f, err = w.open(path, flags|unix.O_EXCL, 0o666)
			}
		}
		if !errors.Is(err, unix.EEXIST) {
			return f, true, err
		}
	}
	f, err = w.open(path, flags, 0o666)
	if errors.Is(err, unix.ETXTBSY) { // a running program can still be swapped
		f, err = w.open(path, unix.O_RDONLY, 0)
	}
	return f, false, err
}

// changeLocked closes f. It does nothing if the path no longer names f, because
// another call swapped the file while this one waited.
func (w *Workspace) changeLocked(f *file, created bool, compose func(*file) ([]byte, error)) (current bool, err error) {
	defer f.close() //nolint:errcheck // closed and checked below if it was written
	opened := f.stat
	defer inodeLocks.lock(opened.Ino).Unlock()
	if err := unix.Stat(f.path, &f.stat); err != nil {
		return !errors.Is(err, unix.ENOENT), err
	}
	if f.stat.Ino != opened.Ino || f.stat.Dev != opened.Dev {
		return false, nil
	}
	data, err := compose(f)
	if err == nil {
		err = w.replace(f, data)
	}
	if err != nil && created && f.stat.Size == 0 {
		_ = unix.Unlink(f.path) // at worst an empty file stays
	}
	return true, err
}

// replace swaps in a finished copy, so that neither a reader nor a crash ever
// meets half a file. Where a copy would not be the same file, it writes in place.
func (w *Workspace) replace(f *file, data []byte) error {
	if f.stat.Size > 0 && f.stat.Nlink == 1 && !f.hasAttributes() {
		if settled, err := w.swap(f, data); settled {
			return err
		}
	}
	if err := f.overwrite(data); err != nil {
		return err
	}
	return f.close()
}

func (f *file) hasAttributes() bool {
	size, err := unix.Flistxattr(f.fd, nil)
	return err == nil && size > 0
}

// swap is not settled if the directory, the owner or a mount forbids a copy.
func (w *Workspace) swap(f *file, data []byte) (settled bool, err error) {
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return false, err
	}
	twin, err := w.open(filepath.Join(filepath.Dir(target), ".bot-"+rand.Text()), unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return false, err
	}
	defer func() {
		if err != nil {
			_, _ = twin.close(), unix.Unlink(twin.path) // err is the news
		}
	}()
	if twin.stat.Uid != f.stat.Uid || twin.stat.Gid != f.stat.Gid {
		if err := unix.Fchown(twin.fd, int(f.stat.Uid), int(f.stat.Gid)); err != nil {
			return false, err
		}
	}
	if _, err := twin.writeAt(data, 0); err != nil {
		return true, err
	}
	if err := unix.Fchmod(twin.fd, uint32(f.stat.Mode)&0o7777); err != nil { //nolint:unconvert // 16 bits on macOS
		return false, err
	}
	if err := twin.close(); err != nil {
		return true, err
	}
	err = unix.Rename(twin.path, target)
	return err == nil, err
}

// overwrite grows the file before it touches an old byte, which is where a full
// disk shows, and undoes what it did if a write fails even so.
func (f *file) overwrite(data []byte) error {
	size := int64(len(data))
	shared := min(size, f.stat.Size)
	old := make([]byte, shared)
	if shared > 0 {
		n, err := uninterrupted(func() (int, error) { return unix.Pread(f.fd, old, 0) })
		if err != nil {
			return err
		}
		old = old[:n]
	}
	if n, err := f.writeAt(data[shared:], shared); err != nil {
		return f.restore(nil, n > 0, err)
	}
	if n, err := f.writeAt(data[:shared], 0); err != nil {
		return f.restore(old[:min(n, len(old))], size > shared, err)
	}
	if size < f.stat.Size {
		if err := unix.Ftruncate(f.fd, size); err != nil {
			return f.restore(old, false, err)
		}
	}
	return nil
}

func (f *file) restore(head []byte, grown bool, cause error) (err error) {
	if grown {
		err = unix.Ftruncate(f.fd, f.stat.Size)
	}
	if _, again := f.writeAt(head, 0); err != nil || again != nil {
		return fmt.Errorf("%w, and %w", cause, errDamaged)
	}
	return cause
}
