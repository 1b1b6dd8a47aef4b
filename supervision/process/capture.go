package process

import (
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"bot/supervision/spawner"
)

// patience bounds the wait for output; the zero value is no bound.
type patience struct{ quiet, total time.Duration }

var (
	foregroundDrain = patience{quiet: time.Second, total: 5 * time.Second}
	// backgroundDrain is just enough for a filter, as in `cmd > >(tee log)`.
	backgroundDrain = patience{quiet: 50 * time.Millisecond, total: 50 * time.Millisecond}
)

const (
	chunkSize    = 64 << 10
	maxPipeBytes = 1 << 20 // the most that a writer can make a pipe hold
)

// chunks are borrowed only while there is something to read.
var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// capture moves a child's output to its writer, on the caller's goroutine.
type capture struct {
	child *child
	pipe  syscall.RawConn
	to    io.Writer
	limit int64

	total      int64
	closed     bool
	overflowed bool
	err        error
}

// copyUntil copies until the output closes, done holds or patience runs out.
// Whatever makes done true must wake the child.
func (c *capture) copyUntil(done func() bool, p patience) {
	end := time.Now().Add(p.total)
	for !c.closed {
		var deadline time.Time
		if p.total > 0 {
			deadline = time.Now().Add(min(p.quiet, time.Until(end)))
		}
		// Set before looking, or it could undo a wake-up.
		if err := c.child.output.SetReadDeadline(deadline); err != nil {
			c.closed = true
			c.fail(err)
			return
		}
		if done() {
			return
		}
		interrupted := c.pipe.Read(c.copyChunk) != nil
		if interrupted && p.total > 0 && !time.Now().Before(deadline) {
			return
		}
	}
}

// flush copies what is in the pipe now, even if a writer keeps refilling it.
func (c *capture) flush() {
	_ = c.pipe.Control(func(fd uintptr) {
		for end := c.total + maxPipeBytes; !c.closed && c.total <= end; {
			if !c.copyChunk(fd) {
				return
			}
		}
	})
}

// copyChunk reports false if the pipe is open and empty.
func (c *capture) copyChunk(fd uintptr) bool {
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	switch n, err := syscall.Read(int(fd), chunk[:]); {
	case errors.Is(err, syscall.EAGAIN):
		return false
	case errors.Is(err, syscall.EINTR):
	case n > 0:
		c.keep(chunk[:n])
	default:
		c.closed = true
		c.fail(err)
	}
	return true
}

// keep drops what follows an overflow or a failure, so that a dying child is
// not blocked on its output.
func (c *capture) keep(b []byte) {
	room := c.limit - c.total
	c.total += int64(len(b))
	if c.overflowed || c.err != nil {
		return
	}
	if c.limit > 0 && int64(len(b)) > room {
		b, c.overflowed = b[:room], true
		c.child.stop()
	}
	if c.to != nil {
		_, err := c.to.Write(b)
		c.fail(err)
	}
}

func (c *capture) fail(err error) {
	if err != nil && c.err == nil {
		c.err = err
		c.child.stop()
	}
}

// handOver leaves the open pipe to the spawner, for its remaining writers.
func (c *capture) handOver() {
	_ = c.pipe.Control(func(fd uintptr) { c.child.link.tell(spawner.Discard, 0, int(fd)) })
}
