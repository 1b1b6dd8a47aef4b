package pifiles

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"bot/internal/text"
	"bot/internal/wait"
)

// Pi locks a file with an empty directory beside it, whose time the holder keeps
// moving. At start-up Pi breaks a lock after 10 s, and otherwise after 30.
const (
	lockSuffix = ".lock"
	touchEvery = 2 * time.Second
	staleLock  = 30 * time.Second
	// lockPatience outlasts a dead holder, and then a live one's slowest refresh.
	lockPatience = 2 * staleLock
)

// ErrBusy is a lock that another process held for as long as we would wait.
var ErrBusy = errors.New("another process holds the lock")

type lock struct {
	path    string
	dir     *os.File // kept open, so that no later lock can have its inode
	release func()
}

// acquire locks a file, which need not exist.
func acquire(ctx context.Context, file string, patience time.Duration) (*lock, error) {
	path, deadline := file+lockSuffix, time.Now().Add(patience)
	for pause := 4 * time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 100*time.Millisecond) {
		err := os.Mkdir(path, 0o700)
		switch {
		case err == nil:
			return hold(path)
		case !errors.Is(err, fs.ErrExist):
			return nil, err
		case breakStale(path):
			continue
		case time.Now().After(deadline):
			return nil, fmt.Errorf("%w; try again or, if none does, run: rmdir %s", ErrBusy, text.ShellWord(path))
		}
		wait.For(ctx, pause/2+rand.N(pause))
	}
	return nil, ctx.Err()
}

// breakStale removes an abandoned lock. Waiters take turns at that, or the slower
// of two would remove the lock that the faster had just made.
func breakStale(path string) bool {
	if !isStale(path) {
		return false
	}
	parent, err := os.Open(filepath.Dir(path))
	if err != nil {
		return false
	}
	defer parent.Close()
	taken := errors.Is(syscall.Flock(int(parent.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	return !taken && isStale(path) && syscall.Rmdir(path) == nil
}

func isStale(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > staleLock
}

func hold(path string) (*lock, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, errors.Join(err, syscall.Rmdir(path))
	}
	l := &lock{path: path, dir: dir}
	stop := make(chan struct{})
	go l.keepFresh(stop)
	l.release = func() {
		stop <- struct{}{}
		if l.held() {
			_ = syscall.Rmdir(path) // what stays behind goes stale
		}
		dir.Close()
	}
	return l, nil
}

func (l *lock) keepFresh(stop <-chan struct{}) {
	ticker := time.NewTicker(touchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case now := <-ticker.C:
			if l.held() {
				_ = os.Chtimes(l.path, now, now) // held tells if this cost us the lock
			}
		}
	}
}

// held is false once another process has broken the lock, as it may while this
// one is suspended.
func (l *lock) held() bool {
	ours, err := l.dir.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(l.path)
	return err == nil && os.SameFile(ours, named)
}
