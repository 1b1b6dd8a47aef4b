package actors

import (
	"context"
	"errors"
	"slices"
	"time"

	"bot/internal/record"
	"bot/internal/tools"
	"bot/messages"
	"bot/providers"
	"bot/supervision"
	"bot/supervision/process"
)

// unattended keeps an agent's commands from waiting for a person.
var unattended = []string{
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
	"PAGER=cat", "GIT_PAGER=cat", "GIT_TERMINAL_PROMPT=0",
}

// turn is one reply's calls, on their way to results.
type turn struct {
	calls   []providers.Block
	results []*tools.Result
	events  []record.Event // the control tools' decisions
	finals  int            // calls that end the agent's round

	next, running int
}

// decideCalls settles at once the calls that need no work: the control tools,
// and those that cannot be run.
func (s *session) decideCalls(calls []providers.Block) *turn {
	t := &turn{calls: calls, results: make([]*tools.Result, len(calls))}
	offered := s.briefing.offered(s.controls.Asking)
	for i, call := range calls {
		switch {
		case !slices.ContainsFunc(offered, func(tool *providers.Tool) bool { return tool.Name == call.Name }):
			t.results[i] = new(tools.Fail("There is no tool named %q. The tools are: %s.", call.Name, toolNames(offered)))
		case call.Malformed != "":
			t.results[i] = new(tools.Fail("The call was not run: %s", call.Malformed))
		case tools.IsControl(call.Name):
			t.results[i] = s.control(t, call)
		}
	}
	return t
}

func (s *session) control(t *turn, call providers.Block) *tools.Result {
	decision, err := s.controls.Decide(call.Name, call.Arguments)
	if errors.Is(err, tools.ErrNoSuchAlternative) {
		t.finals++ // a wrong name ends the round, and so spends a retry
	}
	if err != nil {
		return new(tools.Fail("%v", err))
	}
	t.events = append(t.events, &record.ToolCall{
		At: s.say.At, Tool: decision.Tool, Decision: decision.Decision, Item: decision.Item,
		Evidence: s.Masker.Mask(decision.Evidence), Reason: s.Masker.Mask(decision.Reason),
	})
	if decision.Final {
		t.finals++
		if !s.gaveUp() {
			s.decided = decision
		}
	}
	if call.Name == tools.CleanTemp.Name {
		return nil // it has work to do, in its place among the calls
	}
	return new(tools.Say(decision.Reply))
}

func (s *session) gaveUp() bool {
	return s.decided.Tool == tools.Refuse.Name || s.decided.Tool == tools.Fault.Name
}

func (s *session) endsRound(t *turn) bool { return s.gaveUp() || t.finals == len(t.calls) }

// runCalls starts what can start. Neighbouring commands and subflow batches run
// at once; a file tool runs alone, so it sees what the calls before it did.
func (s *session) runCalls(t *turn, then func()) {
	_, cancelled := s.Cancelled()
	for ; t.next < len(t.calls) && !cancelled; t.next++ {
		i, call := t.next, t.calls[t.next]
		if t.results[i] != nil {
			continue
		}
		alone := call.Name != tools.Bash.Name && call.Name != tools.Subflow.Name
		if alone && t.running > 0 {
			return
		}
		if t.results[i] = s.startCall(call, func(result tools.Result) {
			t.results[i] = &result
			if t.running--; t.running == 0 {
				s.runCalls(t, then)
			}
		}); t.results[i] != nil {
			continue
		}
		if t.running++; alone {
			t.next++
			return
		}
	}
	if t.running == 0 {
		then()
	}
}

// startCall returns the result of a call that is wrong as asked. Otherwise it
// returns nil, and then gets the result later.
func (s *session) startCall(call providers.Block, then func(tools.Result)) *tools.Result {
	if s.Servers.Serves(call.Name) {
		s.callServer(call, then)
		return nil
	}
	var err error
	switch call.Name {
	case tools.Bash.Name:
		var command tools.BashCall
		if command, err = tools.ParseBash(call.Arguments); err == nil {
			s.bash(command, then)
		}
	case tools.Subflow.Name:
		var calls []tools.SubflowCall
		if calls, err = tools.ParseSubflow(call.Arguments); err == nil {
			s.callSubflows(calls, then)
		}
	default:
		supervision.Cancellable(s, func(ctx context.Context) (tools.Result, error) {
			return confined(s.site, func() (tools.Result, error) { return s.fileTool(ctx, call), nil })
		}, s.toolEnd(then))
	}
	if err != nil {
		return new(tools.Fail("%v", err))
	}
	return nil
}

// toolEnd puts a tool on the clock, and returns what takes its end. A failure of
// the machinery is no result for the agent: it ends the session.
func (s *session) toolEnd(then func(tools.Result)) func(tools.Result, error) {
	started, offTheClock := time.Now(), s.onTheClock()
	return func(result tools.Result, err error) {
		offTheClock()
		switch {
		case errors.Is(err, supervision.ErrAbandoned):
			s.abandon(started)
		case err != nil:
			s.endsOn(err)
		default:
			then(result)
		}
	}
}

// fileTool runs off the mailbox.
func (s *session) fileTool(ctx context.Context, call providers.Block) tools.Result {
	switch call.Name {
	case tools.Read.Name:
		return s.workspace.Read(ctx, call.Arguments)
	case tools.Write.Name:
		return s.workspace.Write(ctx, call.Arguments)
	case tools.Edit.Name:
		return s.workspace.Edit(ctx, call.Arguments)
	}
	if err := s.scratch.Tmp.Empty(); err != nil {
		return tools.Fail("Some of $TMP could not be removed.")
	}
	return tools.Say("$TMP is now empty.")
}

func (s *session) bash(call tools.BashCall, then func(tools.Result)) {
	s.admitProcess(func(place messages.Ticket) {
		supervision.Go(s, func(ctx context.Context) (tools.Result, error) { return s.runBash(ctx, call) }, s.toolEnd(func(result tools.Result) {
			s.release(place, false)
			then(result)
		}))
	})
}

// runBash runs off the mailbox.
func (s *session) runBash(ctx context.Context, call tools.BashCall) (tools.Result, error) {
	limited := ctx
	if call.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, call.Timeout)
		defer cancel()
	}
	if s.bashPath == "" {
		return tools.Result{}, errors.New("the agent's bash tool needs bash on PATH; install it")
	}
	output := s.workspace.NewBashOutput()
	exit, err := s.scope.Run(limited, process.Command{
		Path: s.bashPath, Args: []string{"bash", "-c", call.Command}, Dir: s.pwd,
		Env: withSlots(s.agentEnviron, s.slots(s.scratch.Tmp.Handle)), Output: output, Background: true,
	})
	end := tools.BashEnd{Code: exit.Code, Signal: exit.Signal}
	if exit.Cancelled && ctx.Err() == nil {
		end.TimedOut = call.Timeout
	}
	result := output.Result(end)
	if cannot, ok := errors.AsType[*process.ExecError](err); ok {
		return tools.Fail("The command could not be started: %v. A very long one should be written to a file and run from there.", cannot.Err), nil
	}
	return result, err
}

func (s *session) callSubflows(calls []tools.SubflowCall, then func(tools.Result)) {
	batch := &subflowBatch{member: member{frame: s.frame}, site: s.site, workspace: &s.workspace, at: s.say.At, first: s.calls + 1, asked: calls}
	s.calls += len(calls)
	s.through(batch, func(done messages.Done) { then(tools.Say(done.Feedback)) })
}
