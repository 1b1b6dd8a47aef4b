package tools

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// ifBash gives advice that is of use only to an agent with the bash tool.
func (w *Workspace) ifBash(advice string) string {
	if w.NoBash {
		return ""
	}
	return "; " + advice
}

func (w *Workspace) errSpecial() error {
	return errors.New("it is not a regular file" + w.ifBash("use bash for pipes and devices"))
}

// file is an open regular file. It is a bare descriptor because os.File spends
// more system calls on opening a small file than reading it takes.
type file struct {
	fd   int
	path string
	stat unix.Stat_t
}

// open is the one way the file tools open anything. It never blocks.
func (w *Workspace) open(path string, flags int, mode uint32) (*file, error) {
	// These would be the runtime's own streams and memory, not the agent's.
	for _, own := range [...]string{"/dev/std", "/dev/fd/", "/proc/self/", "/proc/thread-self/"} {
		if strings.HasPrefix(path, own) {
			return nil, w.errSpecial()
		}
	}
	fd, err := uninterrupted(func() (int, error) {
		return unix.Open(path, flags|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, mode)
	})
	if err != nil {
		return nil, err
	}
	f := &file{fd: fd, path: path}
	if err = unix.Fstat(fd, &f.stat); err == nil {
		switch f.stat.Mode & unix.S_IFMT {
		case unix.S_IFREG:
			return f, nil
		case unix.S_IFDIR:
			err = errors.New("it is a directory" + w.ifBash("list it with bash"))
		default:
			err = w.errSpecial()
		}
	}
	_ = f.close() // nothing was written
	return nil, err
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

func (f *file) close() error {
	fd := f.fd
	if f.fd = -1; fd < 0 {
		return nil
	}
	return unix.Close(fd)
}

var chunks = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// copyTo streams the file from its start. A small file takes one read.
func (f *file) copyTo(ctx context.Context, out io.Writer) error {
	chunk := chunks.Get().(*[64 << 10]byte)
	defer chunks.Put(chunk)
	for offset := int64(0); ctx.Err() == nil; {
		n, err := uninterrupted(func() (int, error) { return unix.Pread(f.fd, chunk[:], offset) })
		if err != nil || n == 0 {
			return err
		}
		if _, err := out.Write(chunk[:n]); err != nil {
			return err
		}
		if offset += int64(n); offset == f.stat.Size && n < len(chunk) {
			return nil
		}
	}
	return ctx.Err()
}

// cappedText collects a stream, and fails once it is longer than room.
type cappedText struct {
	text strings.Builder
	room int
}

var errTooLarge = errors.New("it is too large")

func (c *cappedText) Write(p []byte) (int, error) {
	if c.text.Len()+len(p) > c.room {
		return 0, errTooLarge
	}
	return c.text.Write(p)
}

// contents returns the whole file, or errTooLarge.
func (f *file) contents(ctx context.Context, limit int) (string, error) {
	if f.stat.Size > int64(limit) {
		return "", errTooLarge
	}
	all := cappedText{room: limit}
	all.text.Grow(int(f.stat.Size))
	err := f.copyTo(ctx, &all)
	return all.text.String(), err
}

// writeAt returns how much it wrote, also when it fails.
func (f *file) writeAt(data []byte, offset int64) (written int, err error) {
	for written < len(data) {
		n, err := uninterrupted(func() (int, error) { return unix.Pwrite(f.fd, data[written:], offset+int64(written)) })
		if err != nil {
			return written, err
		}
		if n == 0 {
			return written, io.ErrShortWrite
		}
		written += n
	}
	return written, nil
}

// failure names the path as the agent typed it, never what a slot stands for.
func failure(verb, typed string, err error) Result {
	if errno, ok := errors.AsType[unix.Errno](err); ok && !errors.Is(err, errDamaged) {
		err = errno
	}
	if typed == "" {
		return Fail("Cannot %s: %v.", verb, err)
	}
	return Fail("Cannot %s %s: %v.", verb, brief(typed), err)
}
