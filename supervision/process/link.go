package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"bot/supervision/spawner"
)

const (
	// closePatience is longer than the spawner's own wait for what it killed.
	closePatience = 8 * time.Second
	// maxRequest is above any system's limit on arguments and environment.
	maxRequest = 16 << 20
)

// link is the connection to a running spawner process.
type link struct {
	pid    int
	socket *os.File
	raw    syscall.RawConn

	turn    chan struct{} // the right to send, which a context can stop waiting for
	request []byte        // reused by whoever has the turn

	mu          sync.Mutex
	children    map[uint32]*child
	lastID      uint32
	evidenceDir string // from the first child on
	refusal     error  // why no child can start any more
	reaping     bool   // pid is no longer safe to signal

	ended  chan struct{}
	endErr error
}

func openLink() (*link, error) {
	socket, theirs, err := newSocketPair()
	if err != nil {
		return nil, err
	}
	defer closeFD(theirs)
	l := &link{
		socket: socket, turn: make(chan struct{}, 1), children: map[uint32]*child{}, ended: make(chan struct{}),
	}
	if l.raw, err = socket.SyscallConn(); err == nil {
		l.pid, err = spawner.Launch(theirs)
	}
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	go l.listen()
	return l, nil
}

// start asks for a child. Its pipe is made only when its turn has come, so a
// queue of starts holds no descriptors.
func (l *link) start(ctx context.Context, p *spawner.Program, pipes *stdio) (*child, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, errCancelled
	}
	output, theirs, err := newPipe(readEnd)
	if err != nil {
		return nil, err
	}
	defer closeFD(theirs)
	c := newChild(l, output, p.Evidence)
	if err = l.register(c); err == nil {
		if pipes != nil {
			err = pipes.give(c)
		}
		if err == nil {
			err = l.transmit(spawner.Start, c.id, p, theirs)
		}
		if err != nil {
			l.unregister(c.id)
		}
	}
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	return c, nil
}

func (l *link) register(c *child) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refusal == nil {
		l.lastID++
		c.id, l.children[l.lastID], l.evidenceDir = l.lastID, c, c.evidenceDir
	}
	return l.refusal
}

func (l *link) unregister(id uint32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.children, id)
}

// tell sends a request that needs no answer. It can fail only to a spawner
// that is ending, and listen then settles every child.
func (l *link) tell(op spawner.Op, id uint32, fd int) {
	l.turn <- struct{}{}
	_ = l.transmit(op, id, nil, fd)
	<-l.turn
}

// transmit needs the turn. A broken socket is no error here: listen finds out
// why, and tells every child.
func (l *link) transmit(op spawner.Op, id uint32, p *spawner.Program, fd int) error {
	l.request = spawner.AppendRequest(l.request[:0], op, id, p)
	if len(l.request) > maxRequest {
		l.request = nil
		return syscall.E2BIG
	}
	sent, err := sendAll(l.raw, l.request, fd)
	if err != nil && sent > 0 {
		l.hangUp() // nothing after half a request would make sense
	}
	if sent > 0 || errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		return nil
	}
	return err
}

func (l *link) hangUp() {
	_ = l.raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_WR) })
}

// listen hands each reply to its child until the spawner has ended.
func (l *link) listen() {
	replies := bufio.NewReader(l.socket)
	var b [spawner.ReplySize]byte
	for {
		if _, err := io.ReadFull(replies, b[:]); err != nil {
			l.end()
			return
		}
		r := spawner.DecodeReply(b[:])
		l.mu.Lock()
		c := l.children[r.Job]
		if r.Event != spawner.Exited && r.Event != spawner.Started {
			delete(l.children, r.Job)
		}
		l.mu.Unlock()
		if c != nil {
			c.hear(r)
		}
	}
}

// end reaps the spawner, does what it left undone and settles every child.
func (l *link) end() {
	l.mu.Lock()
	l.reaping = true
	evidenceDir := l.evidenceDir
	l.mu.Unlock()
	cause := ErrClosed
	if status := reap(l.pid); status != 0 {
		cause = fmt.Errorf("%w (%s)", ErrSpawnerDied, describe(status))
		l.endErr = cause
	}
	if l.endErr == nil || evidenceDir == "" || killRecorded(evidenceDir) {
		l.endErr = errors.Join(l.endErr, spawner.RemoveEvidence(evidenceDir))
	}
	l.mu.Lock()
	children := l.children
	l.children, l.refusal = nil, cause
	l.mu.Unlock()
	for _, c := range children {
		c.finish(cause)
	}
	_ = l.socket.Close()
	close(l.ended)
}

// killRecorded kills the groups of a spawner that died a moment ago, and
// reports whether nothing is known to be left.
func killRecorded(evidenceDir string) bool {
	groups, certain := spawner.ReadEvidence(evidenceDir)
	for _, id := range groups {
		_ = syscall.Kill(-id, syscall.SIGKILL) // the wait below is the judge
	}
	for range 100 {
		groups = slices.DeleteFunc(groups, func(id int) bool { return !spawner.GroupExists(id) })
		if len(groups) == 0 {
			return certain
		}
		time.Sleep(5 * time.Millisecond)
	}
	return false
}

// cancelAll refuses new children and marks the present ones as cancelled,
// ahead of a request that ends them all.
func (l *link) cancelAll(refusal error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refusal == nil {
		l.refusal = refusal
	}
	for _, c := range l.children {
		c.cancelled.Store(true)
		c.markStopping()
	}
}

func (l *link) hurry() {
	l.cancelAll(errCancelled)
	l.tell(spawner.Hurry, 0, spawner.NoFD)
}

func (l *link) close() error {
	l.cancelAll(ErrClosed)
	l.hangUp()
	l.signal(syscall.SIGCONT) // in case something stopped it
	giveUp := time.AfterFunc(closePatience, func() { l.signal(syscall.SIGKILL) })
	defer giveUp.Stop()
	<-l.ended
	return l.endErr
}

func (l *link) signal(sig syscall.Signal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.reaping {
		_ = syscall.Kill(l.pid, sig) // it is an unreaped child, so this cannot fail
	}
}
