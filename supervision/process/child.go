package process

import (
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"bot/supervision/spawner"
)

// child is what is known here of one process group.
type child struct {
	link        *link
	id          uint32
	evidenceDir string
	output      *os.File

	cancelled, stopping atomic.Bool

	started chan struct{} // of a Process only: closed once the program runs

	exited chan struct{} // closed when the leader has ended, or never will
	status syscall.WaitStatus

	gone chan struct{} // closed when there is no more to wait for
	err  error
}

func newChild(l *link, output *os.File, evidenceDir string) *child {
	return &child{link: l, evidenceDir: evidenceDir, output: output, exited: make(chan struct{}), gone: make(chan struct{})}
}

func (c *child) hasExited() bool { return isClosed(c.exited) }
func (c *child) isGone() bool    { return isClosed(c.gone) }

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

// hear and finish are called only by the link's listener.
func (c *child) hear(r spawner.Reply) {
	if !c.hasExited() {
		c.status = r.Status
	}
	switch r.Event {
	case spawner.Started:
		close(c.started)
	case spawner.Exited:
		close(c.exited)
		c.wake()
	case spawner.Gone:
		c.finish(nil)
	case spawner.Unkillable:
		c.finish(ErrUnkillable)
	case spawner.NotStarted:
		c.finish(r.Errno)
	case spawner.NotRecorded:
		c.finish(fmt.Errorf("cannot record its process group in %s: %w", c.evidenceDir, r.Errno))
	}
}

func (c *child) finish(err error) {
	c.err = err
	close(c.gone) // first, so that whoever sees the exit sees its error
	if !c.hasExited() {
		close(c.exited)
	}
	c.wake()
}

// wake interrupts the wait for output, if there still is one.
func (c *child) wake() { _ = c.output.SetReadDeadline(time.Unix(1, 0)) }

// markStopping reports whether this is the first such call.
func (c *child) markStopping() bool {
	defer c.wake()
	return !c.stopping.Swap(true)
}

// stop terminates the group, without waiting for it.
func (c *child) stop() {
	if c.markStopping() && !c.isGone() {
		c.link.tell(spawner.Stop, c.id, spawner.NoFD)
	}
}

func (c *child) cancel() {
	c.cancelled.Store(true)
	c.stop()
}
