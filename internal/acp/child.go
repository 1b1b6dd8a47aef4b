package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"bot/internal/text"
	"bot/supervision/process"
)

const (
	keptErrors  = 16 << 10 // enough that a secret at the cut below is masked whole
	shownErrors = 1000
	// exitLag bounds the time from an agent's last write to the news of its exit.
	exitLag = 2 * time.Second
)

// child is an agent's process.
type child struct {
	input, output *os.File
	stop          context.CancelFunc

	gone chan struct{}
	exit process.Exit
	err  error

	mu     sync.Mutex
	stderr []byte // its end
}

// start runs the agent with a named pipe for each of stdin and stdout.
func (s *Session) start() (*child, error) {
	dir := s.ownFolder()
	input, heldIn, inErr := openPipe(dir+"/in", os.O_WRONLY)
	output, heldOut, outErr := openPipe(dir+"/out", os.O_RDONLY)
	if err := errors.Join(inErr, outErr); err != nil {
		closeAll(input, heldIn, output, heldOut)
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	c := &child{input: input, output: output, stop: stop, gone: make(chan struct{})}
	command := process.Command{
		Path: "/bin/sh", Args: append([]string{"sh", "-c", `exec "$@" <"$0/in" >"$0/out"`, dir, s.agent.path}, s.agent.definition.Command[1:]...),
		Dir: s.place.Dir, Env: s.agent.environment(s.place.Environ, dir), Output: c, Background: true,
	}
	go func() {
		c.exit, c.err = s.place.Scope.Run(ctx, command)
		close(c.gone)
		closeAll(heldIn, heldOut)
		_ = s.place.Scope.Sweep() // what it left could hold the pipes open; Close reports a failure
	}()
	return c, nil
}

// openPipe gives our end, and a stand-in for the agent's until that has exited.
func openPipe(path string, mode int) (ours, held *os.File, err error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, nil, fmt.Errorf("make %s: %w", path, err)
	}
	if held, err = os.OpenFile(path, os.O_RDWR, 0); err == nil {
		ours, err = os.OpenFile(path, mode, 0)
	}
	return ours, held, err
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close() // a nil one is only an error
	}
}

func (c *child) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stderr = append(c.stderr, p...)
	c.stderr = c.stderr[max(len(c.stderr)-keptErrors, 0):]
	return len(p), nil
}

// hungUp reports that the agent has exited, or that its connection is lost.
func (c *child) hungUp(lost <-chan struct{}) bool {
	select {
	case <-c.gone:
	case <-lost:
	default:
		return false
	}
	return true
}

// fate says how an agent that hung up did so.
func (c *child) fate() error {
	select {
	case <-c.gone:
	case <-time.After(exitLag):
		return errors.New("it sent a message that is too large")
	}
	switch {
	case c.err != nil:
		return c.err
	case c.exit.Signal != 0:
		return fmt.Errorf("it was ended by a signal (%v)", c.exit.Signal)
	}
	return fmt.Errorf("it exited with code %d", c.exit.Code)
}

// withLastWords adds the end of the agent's stderr.
func (s *Session) withLastWords(err error) error {
	if s.child == nil {
		return err
	}
	s.child.mu.Lock()
	defer s.child.mu.Unlock()
	if said := strings.TrimSpace(s.place.Masker.Mask(string(s.child.stderr))); said != "" {
		return fmt.Errorf("%w, saying: %s", err, text.Suffix(said, shownErrors))
	}
	return err
}

func (c *child) close() {
	if c == nil {
		return
	}
	c.stop()
	<-c.gone
	closeAll(c.input, c.output)
}
