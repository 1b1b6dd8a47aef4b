package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"bot/internal/failure"
)

// A run's lock is a directory whose timestamp keeps moving, which is all that
// the format asks and all that other runtimes read. Ours also carries an flock,
// which the kernel holds exactly as long as the process exists. The sticky bit,
// set once the flock is held, tells a reader that it can rely on that.
const (
	lockSuffix   = ".lock"
	flockedMode  = privateDir | fs.ModeSticky
	refreshEvery = 2 * time.Second
	staleAfter   = 10 * time.Second

	maxFailedRefreshes = int(staleAfter / refreshEvery)
)

var errLockGone = errors.New("it was removed or replaced")

type lock struct {
	path    string
	dir     *os.File
	info    fs.FileInfo
	lost    chan error
	done    chan struct{}
	release func() error
}

func (h Home) lockPath(name string) string { return h.RunDir(name) + lockSuffix }

func acquire(path string) (*lock, error) {
	if err := os.Mkdir(path, privateDir); err != nil {
		return nil, err
	}
	dir, info, err := openLock(path)
	if err != nil {
		return nil, errors.Join(err, syscall.Rmdir(path))
	}
	// Where either step fails the timestamp alone speaks, as the format allows.
	if flock(dir, syscall.LOCK_EX) == nil {
		_ = dir.Chmod(flockedMode)
	}
	l := &lock{path: path, dir: dir, info: info, lost: make(chan error, 1), done: make(chan struct{})}
	l.release = sync.OnceValue(l.remove)
	go l.keepFresh()
	return l, nil
}

func openLock(path string) (*os.File, fs.FileInfo, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := dir.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, dir.Close())
	}
	return dir, info, nil
}

func flock(dir *os.File, how int) error {
	for {
		if err := syscall.Flock(int(dir.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// keepFresh counts failed refreshes and never looks at elapsed time, so a
// process that was asleep or stopped just carries on.
func (l *lock) keepFresh() {
	ticker := time.NewTicker(refreshEvery)
	defer ticker.Stop()
	for failures := 0; ; {
		select {
		case <-l.done:
			return
		case <-ticker.C:
		}
		err := l.refresh()
		if err == nil {
			failures = 0
			continue
		}
		if failures++; errors.Is(err, errLockGone) || failures == maxFailedRefreshes {
			select {
			case <-l.done: // released meanwhile
			default:
				l.lost <- fmt.Errorf("lost the run's lock %s: %w", l.path, err)
			}
			return
		}
	}
}

func (l *lock) refresh() error {
	if err := l.stillOurs(); err != nil {
		return err
	}
	now := time.Now()
	return os.Chtimes(l.path, now, now)
}

func (l *lock) stillOurs() error {
	info, err := os.Lstat(l.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, l.info) {
		return errLockGone
	}
	return err
}

func (l *lock) remove() error {
	close(l.done)
	defer l.dir.Close()
	if errors.Is(l.stillOurs(), errLockGone) {
		return nil
	}
	return syscall.Rmdir(l.path)
}

// Live reports whether the named run's process exists, suspended or not. Ask
// before reading the record: a run may end between the two, but never revives.
func (h Home) Live(name string) (bool, error) {
	dir, info, err := openLock(h.lockPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, failure.Filesystem("read the run's lock: %w", err)
	}
	defer dir.Close()
	// Readers share the flock, so none mistakes another for the run.
	err = flock(dir, syscall.LOCK_SH|syscall.LOCK_NB)
	switch {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return true, nil
	case err == nil && info.Mode()&fs.ModeSticky != 0 && !isRemote(dir):
		return false, nil
	}
	return time.Since(info.ModTime()) < staleAfter, nil
}
