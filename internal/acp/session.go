package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"bot/internal/build"
	"bot/internal/files"
	"bot/internal/secrets"
	"bot/providers"
	"bot/supervision/process"
)

// lastAccount is how long a closing session waits for a cancelled prompt's usage.
const lastAccount = 200 * time.Millisecond

// Place is where a session works, and with what.
type Place struct {
	Scope   *process.Scope // its own
	Dir     string         // the working directory
	Scratch string         // a private folder that exists
	Environ []string
	Tools   []*providers.Tool // of ours
	Masker  *secrets.Masker
}

// Session is one agent process and its one conversation. Open, Next and Close
// wait; no other method does.
type Session struct {
	agent *Agent
	place Place
	log   log

	events  chan Event
	closed  chan struct{}
	closing sync.Once

	life  sync.Mutex // held while opening and closing
	child *child
	tools *toolServer
	conn  *sdk.Connection
	id    sdk.SessionId

	asksSignIn bool // the agent answers auth/status
	interrupt  func()
	answered   chan struct{} // closed when the last prompt has ended
}

// Event is one of Progress, *Permission, *Call and Ended.
type Event any

// Progress says that one of the agent's tool calls began or ended.
type Progress struct {
	Running int // calls that have not ended
}

// Ended is the end of a prompt.
type Ended struct {
	Stop providers.StopReason // StopAborted if it was cancelled
	Err  error                // with StopError
}

// NewSession starts nothing. The session must be closed, opened or not.
func (a *Agent) NewSession(place Place) *Session {
	return &Session{agent: a, place: place, log: log{info: a.Info(), masker: place.Masker}, events: make(chan Event), closed: make(chan struct{}), interrupt: func() {}}
}

// Open starts the agent and its conversation.
func (s *Session) Open(ctx context.Context) (err error) {
	s.life.Lock()
	defer s.life.Unlock()
	if err := errors.Join(files.Remove(s.ownFolder()), files.Mkdir(s.ownFolder())); err != nil { // it may have been made a link
		return err
	}
	servers := []sdk.McpServer{}
	if len(s.place.Tools) > 0 {
		if s.tools, err = serveTools(s); err != nil {
			return fmt.Errorf("its tools cannot be served: %w", err)
		}
		if s.agent.definition.MCP {
			command := s.tools.command
			servers = append(servers, sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: serverName, Command: command[0], Args: command[1:], Env: []sdk.EnvVariable{}}})
		}
	}
	if err := s.connect(ctx); err != nil {
		return err
	}
	opened, err := request[sdk.NewSessionResponse](ctx, s, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: s.place.Dir, McpServers: servers})
	if err != nil {
		return err
	}
	s.id = opened.SessionId
	return s.configure(ctx, opened.ConfigOptions)
}

// connect offers no files or terminals: the agent uses its own, inside its sandbox.
func (s *Session) connect(ctx context.Context) (err error) {
	if s.child, err = s.start(); err != nil {
		return err
	}
	s.conn = sdk.NewConnection(s.answer, input{s.child.Stdin}, newInbound(s.child.Stdout, s.hear))
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	hello, err := request[sdk.InitializeResponse](ctx, s, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "bot", Version: build.Current().Version},
	})
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of the protocol, not %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	s.asksSignIn = hello.AgentCapabilities.Auth.Status != nil
	return err
}

func (s *Session) ownFolder() string { return s.place.Scratch + "/agent" }

// checkSignIn is for agents that open a session whether signed in or not.
func (s *Session) checkSignIn(ctx context.Context) error {
	if !s.asksSignIn {
		return nil
	}
	status, err := request[sdk.UnstableAuthStatusResponse](ctx, s, sdk.AgentMethodAuthStatus, sdk.UnstableAuthStatusRequest{})
	if err == nil && status.State == sdk.UnstableAuthStateUnauthenticated {
		return s.agent.signedOut()
	}
	return err
}

func request[T any](ctx context.Context, s *Session, method string, params any) (T, error) {
	result, err := sdk.SendRequest[T](s.conn, ctx, method, params)
	refused, ok := errors.AsType[*sdk.RequestError](err)
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case !ok:
		return result, err
	case refused.Code == sdk.NewAuthRequired(nil).Code:
		return result, s.agent.signedOut()
	case s.hungUp():
		return result, s.withLastWords(s.child.fate())
	}
	return result, fmt.Errorf("it answered %s with: %s", method, describe(refused))
}

func (s *Session) hungUp() bool {
	select {
	case <-s.conn.Done():
		return true
	default:
		return false
	}
}

// input drops a failure to write. The agent is then gone, and the end of its
// output says so, after whatever it had still to say.
type input struct{ to io.Writer }

func (in input) Write(p []byte) (int, error) {
	_, _ = in.to.Write(p)
	return len(p), nil
}

func describe(refused *sdk.RequestError) string {
	if len(refused.Data) == 0 {
		return refused.Message
	}
	return refused.Message + " " + string(refused.Data)
}

// Prompt gives the agent its next turn. Events follow, up to one Ended.
func (s *Session) Prompt(text string) {
	interrupted, answered, ended := make(chan struct{}), make(chan struct{}), make(chan Ended, 1)
	s.interrupt, s.answered = sync.OnceFunc(func() { close(interrupted) }), answered
	s.log.begin()
	go func() {
		response, err := request[sdk.PromptResponse](context.Background(), s, sdk.AgentMethodSessionPrompt,
			sdk.PromptRequest{SessionId: s.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}})
		s.log.count(response.Usage)
		ended <- endedBy(response.StopReason, err)
		close(answered)
	}()
	go func() { // the cancel is written before the end is told, so it cannot hit the next prompt
		select {
		case <-interrupted:
			_ = s.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.id}) // the prompt reports a lost agent
		case <-answered:
		}
		s.emit(<-ended)
	}()
}

func endedBy(reason sdk.StopReason, err error) Ended {
	switch {
	case err != nil:
	case reason == sdk.StopReasonEndTurn:
		return Ended{Stop: providers.StopFinished}
	case reason == sdk.StopReasonMaxTokens, reason == sdk.StopReasonMaxTurnRequests:
		return Ended{Stop: providers.StopLength}
	case reason == sdk.StopReasonCancelled:
		return Ended{Stop: providers.StopAborted}
	default:
		err = fmt.Errorf("it stopped with the reason %q", reason)
	}
	return Ended{Stop: providers.StopError, Err: err}
}

// Interrupt asks the agent to end the prompt early.
func (s *Session) Interrupt() { s.interrupt() }

// emit waits for Next, so an agent gets no further than its session has heard.
func (s *Session) emit(event Event) {
	select {
	case s.events <- event:
	case <-s.closed:
	}
}

// Next waits for an event.
func (s *Session) Next(ctx context.Context) (Event, error) {
	select {
	case event := <-s.events:
		return event, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Session) hear(params json.RawMessage) {
	var heard sdk.SessionNotification
	if json.Unmarshal(params, &heard) != nil {
		return // of a kind that the protocol has gained since
	}
	if progress, ok := s.log.add(heard.Update); ok {
		s.emit(progress)
	}
}

// Close ends the agent and what it started. It may be called again.
func (s *Session) Close() error {
	s.closing.Do(func() { close(s.closed) })
	s.life.Lock()
	defer s.life.Unlock()
	if s.answered != nil {
		s.interrupt()
		select {
		case <-s.answered:
		case <-time.After(lastAccount):
		}
	}
	s.tools.close()
	return errors.Join(s.child.close(), files.Remove(s.ownFolder()))
}
