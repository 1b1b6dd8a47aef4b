package acp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bot/internal/secrets"
	"bot/supervision/process"
)

const (
	shownErrors = 1000
	// exitLag bounds the time from an agent's last write to the news of its exit.
	exitLag = 6 * time.Second
)

// child is an agent's process.
type child struct {
	*process.Process
	gone   chan struct{}
	stderr secrets.Tail
}

// start takes no context: Close lets the agent give its last account first.
func (s *Session) start() (c *child, err error) {
	c = &child{gone: make(chan struct{})}
	c.Process, err = s.place.Scope.Start(context.Background(), process.Command{
		Path: s.agent.path, Args: append([]string{s.agent.path}, s.agent.definition.Command[1:]...),
		Dir: s.place.Dir, Env: s.agent.environment(s.place.Environ, s.ownFolder()), Output: &c.stderr,
	})
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = c.Wait() // fate and close ask again
		close(c.gone)
	}()
	return c, nil
}

// fate says how an agent that hung up did so.
func (c *child) fate() error {
	select {
	case <-c.gone:
	case <-time.After(exitLag):
		return errors.New("it closed its output, or sent a message that is too large")
	}
	exit, err := c.Wait()
	switch {
	case err != nil:
		return err
	case exit.Signal != 0:
		return fmt.Errorf("it was ended by a signal (%v)", exit.Signal)
	}
	return fmt.Errorf("it exited with code %d", exit.Code)
}

// withLastWords adds the end of the agent's stderr.
func (s *Session) withLastWords(err error) error {
	if s.child == nil {
		return err
	}
	if said := s.child.stderr.Last(s.place.Masker, shownErrors); said != "" {
		return fmt.Errorf("%w, saying: %s", err, said)
	}
	return err
}

func (c *child) close() error {
	if c == nil {
		return nil
	}
	c.Stop()
	_, err := c.Wait()
	_ = c.Stdout.Close()
	return err
}
