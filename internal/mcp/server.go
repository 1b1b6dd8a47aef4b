package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bot/internal/build"
)

const (
	// handshakeVersion is the last that opens with `initialize`. It is tried first
	// because some older servers exit at any other first request.
	handshakeVersion = "2025-11-25"

	maxMessageBytes = 16 << 20
	maxTools        = 1000
	pingLimit       = 5 * time.Second
	// restartPause keeps a crowd of agents from starting a broken server over and over.
	restartPause = time.Second
)

// server is one definition, and whichever connection serves it now.
type server struct {
	Definition
	host  Host
	life  context.Context
	tools []*tool // in name order; set before the run is born

	mu      sync.Mutex
	current *connection
}

// connection is one life of a server's process, or one HTTP session.
type connection struct {
	ready   chan struct{} // closed once session or err is set
	session *sdk.ClientSession
	err     error
	failed  time.Time

	ctx     context.Context // ends when the connection is of no more use
	end     context.CancelFunc
	program *program // nil over HTTP
	answers atomic.Int64
}

func (c *connection) isSpent() bool {
	select {
	case <-c.ready:
		return c.ctx.Err() != nil && time.Since(c.failed) > restartPause
	default:
		return false
	}
}

// connect gives the live connection, and opens one if there is none. The opening
// goes on for the other callers if this one gives up.
func (s *server) connect(ctx context.Context) (*connection, error) {
	s.mu.Lock()
	if s.current == nil || s.current.isSpent() {
		s.current = &connection{ready: make(chan struct{})}
		go s.open(s.current)
	}
	c := s.current
	s.mu.Unlock()
	select {
	case <-c.ready:
		return c, c.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *server) open(c *connection) {
	defer close(c.ready)
	limit, cancel := context.WithTimeout(s.life, s.startLimit)
	defer cancel()
	c.err = s.dial(limit, c, handshakeVersion)
	if refused, ok := errors.AsType[*jsonrpc.Error](c.err); ok && slices.Contains([]int64{
		jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams, sdk.CodeUnsupportedProtocolVersion,
	}, refused.Code) {
		c.err = s.dial(limit, c, "")
	}
	if c.err == nil {
		go func() {
			_ = c.session.Wait() // the calls in flight are told why
			c.end()
		}()
		context.AfterFunc(c.ctx, func() { _ = c.session.Close() })
		return
	}
	if c.failed = time.Now(); limit.Err() != nil {
		c.err = fmt.Errorf(`it did not answer within %g s, its "startSeconds"%s`, s.startLimit.Seconds(), c.program.lastWords())
	}
}

func (s *server) dial(limit context.Context, c *connection, version string) (err error) {
	c.ctx, c.end = context.WithCancel(s.life)
	defer context.AfterFunc(limit, c.end)()
	var transport sdk.Transport
	if s.url != "" {
		transport = s.overHTTP()
	} else if c.program, err = s.launch(c.ctx, c.end); err == nil {
		transport = c.program
	}
	if err == nil {
		// It offers no roots, sampling or elicitation: nobody is there to be asked.
		client := sdk.NewClient(&sdk.Implementation{Name: "bot", Version: build.Current().Version}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
		c.session, err = client.Connect(limit, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	}
	if err != nil {
		c.end()
	}
	return s.plain(err)
}

// listTools is the health check.
func (s *server) listTools(ctx context.Context) error {
	c, err := s.connect(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.startLimit)
	defer cancel()
	cursor := ""
	for pages, listed := 1, 0; ; pages++ {
		page, err := c.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return fmt.Errorf("it did not list its tools: %w", s.plain(err))
		}
		for _, t := range page.Tools {
			if t != nil && s.offers(t.Name) {
				s.tools = append(s.tools, newTool(s, t))
			}
		}
		if listed += len(page.Tools); max(pages, listed) > maxTools {
			return fmt.Errorf("its list of tools goes on past %d", maxTools)
		}
		if cursor = page.NextCursor; cursor == "" {
			break
		}
	}
	slices.SortStableFunc(s.tools, func(a, b *tool) int { return strings.Compare(a.original, b.original) })
	s.tools = slices.CompactFunc(s.tools, func(a, b *tool) bool { return a.original == b.original })
	if len(s.tools) == 0 {
		return errors.New(`it has no tools, or none that "includeTools" and "excludeTools" leave`)
	}
	return nil
}

// call never repeats a call, which may have taken effect. Its error is for the agent.
func (s *server) call(ctx context.Context, name string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("the call was not made: the server %s is down and could not be started again: %w", s.name, err)
	}
	limit, cancel := context.WithTimeout(ctx, s.callLimit)
	defer cancel()
	answered := c.answers.Load()
	result, err := c.session.CallTool(limit, &sdk.CallToolParams{Name: name, Arguments: arguments})
	switch {
	case err == nil:
		c.answers.Add(1)
		return result, nil
	case ctx.Err() != nil:
		return nil, errors.New("the call was cancelled, and may have taken effect")
	case limit.Err() != nil:
		err = fmt.Errorf("it did not answer within %g s, and was asked to cancel the call", s.callLimit.Seconds())
		if c.answers.Load() == answered && s.isStuck(ctx, c) {
			c.end()
		}
	case errors.Is(err, sdk.ErrSessionMissing), errors.Is(err, sdk.ErrConnectionClosed):
		c.end()
	case s.url != "" && !isAnswer(err) && s.isStuck(ctx, c): // the SDK may have given the session up
		c.end()
	}
	if c.ctx.Err() != nil {
		return nil, fmt.Errorf("the server %s was lost: %w\nThe call may have taken effect. The next call starts it afresh, without its state", s.name, s.plain(err))
	}
	if !isAnswer(err) || errors.Is(err, errUndelivered) {
		return nil, fmt.Errorf("the server %s gave no result: %w\nThe call may have taken effect, or may yet", s.name, s.plain(err))
	}
	return nil, fmt.Errorf("the server %s gave no result: %w", s.name, s.plain(err))
}

// isStuck takes any answer to a ping, even a refusal, as a sign of life.
func (s *server) isStuck(ctx context.Context, c *connection) bool {
	limit, cancel := context.WithTimeout(ctx, pingLimit)
	defer cancel()
	err := c.session.Ping(limit, nil)
	return err != nil && !isAnswer(err) && ctx.Err() == nil
}

func isAnswer(err error) bool { return errors.As(err, new(*jsonrpc.Error)) }

func (s *server) close(ctx context.Context) {
	s.mu.Lock()
	c := s.current
	s.mu.Unlock()
	select {
	case <-c.ready:
	default:
		return
	}
	if c.err != nil {
		return
	}
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = c.session.Close() // whatever is left, the spawner ends
		c.program.wait()
	}()
	select {
	case <-closed:
	case <-ctx.Done():
	}
}
