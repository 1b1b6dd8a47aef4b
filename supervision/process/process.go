package process

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"bot/supervision/spawner"
)

// Process is a long-lived child that is talked to, such as a server.
type Process struct {
	// Stdin is closed for the caller once the process is gone.
	Stdin io.WriteCloser
	// Stdout is the caller's to close. It ends once the process is gone and what
	// it wrote has been read, even if some descendant still holds it open.
	Stdout io.ReadCloser

	child *child
	ended chan struct{}
	exit  Exit
	err   error
}

// Start returns once the program is running, or with the error that Run would
// give. It lives until it exits, ctx ends, or Stop or Sweep is called, and its
// whole group goes with it. cmd.Output is written to until Wait returns.
func (sc *Scope) Start(ctx context.Context, cmd Command) (*Process, error) {
	cmd.Background = false
	var pipes stdio
	c, err := sc.start(ctx, &cmd, &pipes)
	if err != nil {
		pipes.close()
		if errors.Is(err, errCancelled) {
			return nil, context.Canceled
		}
		return nil, cmd.explain(err)
	}
	p := &Process{Stdin: pipes.in, Stdout: lastWords{pipes.out}, child: c, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		defer sc.dropGone()
		defer context.AfterFunc(ctx, c.cancel)()
		p.exit, p.err = c.await(&cmd)
		_, _ = c.output.Close(), pipes.in.Close()
		_ = pipes.out.SetReadDeadline(time.Unix(1, 0))
	}()
	select {
	case <-c.started:
	case <-p.ended:
	}
	if !isClosed(c.started) {
		pipes.close()
		return nil, p.err
	}
	return p, nil
}

// Wait returns once the whole group is gone. Any goroutine may call it, any
// number of times.
func (p *Process) Wait() (Exit, error) {
	<-p.ended
	return p.exit, p.err
}

// Stop sends the group SIGTERM, and SIGKILL after the grace. It does not wait.
func (p *Process) Stop() { p.child.stop() }

// stdio is our ends of a Process's stdin and stdout.
type stdio struct{ in, out *os.File }

// give needs the link's turn, and goes just ahead of the child's start.
func (s *stdio) give(c *child) (err error) {
	c.started = make(chan struct{})
	if s.in, err = givePipe(c, spawner.Stdin, writeEnd); err == nil {
		s.out, err = givePipe(c, spawner.Stdout, readEnd)
	}
	return err
}

func givePipe(c *child, op spawner.Op, end int) (*os.File, error) {
	ours, theirs, err := newPipe(end)
	if err != nil {
		return nil, err
	}
	defer closeFD(theirs)
	return ours, c.link.transmit(op, c.id, nil, theirs)
}

func (s *stdio) close() { _, _ = s.in.Close(), s.out.Close() } // a nil file only returns an error

// lastWords reads a pipe whose deadline passes when its writer is gone.
type lastWords struct{ pipe *os.File }

func (w lastWords) Close() error { return w.pipe.Close() }

func (w lastWords) Read(b []byte) (int, error) {
	n, err := w.pipe.Read(b)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	raw, _ := w.pipe.SyscallConn() // fails only for a nil file
	if raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), b) }) != nil || n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}
