package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"bot/supervision/sandbox"
	"bot/supervision/spawner"
)

// Scope owns the process groups of one stage. It is safe for concurrent use.
type Scope struct {
	spawner *Spawner
	// Cell confines the scope's commands, if it is set before the first.
	Cell *sandbox.Cell

	mu       sync.Mutex
	children []*child
}

// NewScope returns an empty scope, which costs nothing until it is used.
func (s *Spawner) NewScope() *Scope { return &Scope{spawner: s} }

// Run runs a command and returns when it has exited and its output is drained.
// When ctx ends, the group gets SIGTERM and then SIGKILL, and Run returns a
// cancelled Exit, not an error, as soon as the group is gone.
func (sc *Scope) Run(ctx context.Context, cmd Command) (Exit, error) {
	c, err := sc.start(ctx, &cmd, nil)
	if errors.Is(err, errCancelled) {
		return Exit{Code: -1, Cancelled: true}, nil
	}
	if err != nil {
		return Exit{Code: -1}, cmd.explain(err)
	}
	defer sc.dropGone()
	defer func() { _ = c.output.Close() }()
	defer context.AfterFunc(ctx, c.cancel)()
	return c.await(&cmd)
}

func (sc *Scope) start(ctx context.Context, cmd *Command, pipes *stdio) (*child, error) {
	l, err := sc.spawner.connect()
	if err != nil {
		return nil, err
	}
	if sc.spawner.hurried.Load() {
		return nil, errCancelled
	}
	program := spawner.Program{Path: cmd.Path, Dir: cmd.Dir, Evidence: sc.spawner.evidenceDir, Args: cmd.Args, Env: cmd.Env, Writable: sc.Cell.Writable()}
	if len(program.Args) == 0 {
		program.Args = []string{cmd.Path}
	}
	c, err := l.start(ctx, &program, pipes)
	if err == nil {
		sc.mu.Lock()
		sc.children = append(sc.children, c)
		sc.mu.Unlock()
	}
	return c, err
}

// await sees a started child to the end of its Run.
func (c *child) await(cmd *Command) (Exit, error) {
	pipe, _ := c.output.SyscallConn() // fails only for a nil file
	out := capture{child: c, pipe: pipe, to: cmd.Output, limit: cmd.MaxOutput}
	out.copyUntil(c.hasExited, patience{})
	<-c.exited

	drain := foregroundDrain
	if cmd.Background {
		drain = backgroundDrain
	}
	out.copyUntil(func() bool { return c.stopping.Load() || c.isGone() && c.err != nil }, drain)
	out.flush()

	exit := Exit{Code: -1}
	if !cmd.Background || c.stopping.Load() {
		exit.Unclosed = !out.closed && !c.stopping.Load()
		c.stop()
		out.copyUntil(c.isGone, patience{})
		<-c.gone
		out.flush()
	} else if !out.closed {
		out.handOver()
	}

	exit.Overflowed, exit.Cancelled = out.overflowed, c.cancelled.Load()
	if c.isGone() && c.err != nil {
		return Exit{Code: -1, Cancelled: exit.Cancelled}, cmd.explain(c.err)
	}
	if exit.Code = c.status.ExitStatus(); c.status.Signaled() {
		exit.Signal = c.status.Signal()
	}
	if out.err != nil {
		return exit, fmt.Errorf("cannot keep the output of %s: %w", cmd.Path, out.err)
	}
	return exit, nil
}

func (sc *Scope) dropGone() {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.children = slices.DeleteFunc(sc.children, (*child).isGone)
}

// Sweep terminates what the scope left running and returns once it is gone. A
// pending Run ends as cancelled. The scope can be used again.
func (sc *Scope) Sweep() error {
	sc.mu.Lock()
	children := slices.Clone(sc.children)
	sc.mu.Unlock()
	defer sc.dropGone()
	for _, c := range children {
		c.cancel()
	}
	var err error
	for _, c := range children {
		if <-c.gone; c.err != nil {
			err = fmt.Errorf("cannot end a background process: %w", c.err)
		}
	}
	return err
}
