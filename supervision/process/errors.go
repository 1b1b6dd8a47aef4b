package process

import (
	"errors"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

var (
	// ErrClosed is the error of a Run after Close.
	ErrClosed = errors.New("the process spawner is closed")
	// ErrSpawnerDied is the error of every Run once the spawner is lost.
	ErrSpawnerDied = errors.New("the process spawner died")
	// ErrUnkillable says that a group is still there seconds after SIGKILL.
	ErrUnkillable = errors.New("its process group outlived SIGKILL")

	errCancelled = errors.New("cancelled before it started")
)

// ExecError says that the program itself cannot be executed. Every other error
// from Run is a failure of the machinery.
type ExecError struct {
	Path string
	Err  syscall.Errno
}

func (e *ExecError) Error() string { return e.Path + " cannot be executed: " + e.Err.Error() }
func (e *ExecError) Unwrap() error { return e.Err }

// explain tells a program that cannot be executed from failed machinery. A
// start reports one errno for entering the directory and for executing.
func (cmd *Command) explain(err error) error {
	errno, _ := err.(syscall.Errno) //nolint:errorlint // a wrapped errno is not from a start
	switch errno {
	case syscall.ENOENT, syscall.ENOTDIR, syscall.EACCES, syscall.EPERM, syscall.ELOOP, syscall.ENAMETOOLONG, syscall.EINVAL:
		if cmd.Dir != "" {
			if err := unix.Access(cmd.Dir+"/.", unix.X_OK); err != nil {
				return fmt.Errorf("cannot run %s in %s: %w", cmd.Path, cmd.Dir, err)
			}
		}
	case 0, syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN, syscall.ENOMEM, syscall.ENOBUFS,
		syscall.ETOOMANYREFS, syscall.EMSGSIZE, syscall.EBADF, syscall.EPIPE, syscall.EIO:
		return fmt.Errorf("cannot run %s: %w", cmd.Path, err)
	}
	return &ExecError{Path: cmd.Path, Err: errno}
}
