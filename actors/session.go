package actors

import (
	"fmt"
	"sync/atomic"
	"time"

	"bot/internal/conversation"
	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/text"
	"bot/internal/tools"
	"bot/messages"
	"bot/providers"
	"bot/supervision"
)

// maxTruncated is how many turns in a row may hit the output limit.
const maxTruncated = 8

// session is an agent at work, and then held for the stage's next Say. It keeps
// what does not depend on who does the thinking: the clock, the transcript, the
// operator's notes and, in session_tools.go, our tools.
type session struct {
	member
	*site
	briefing *briefing
	say      messages.Say       // the last, which names the current attempt
	said     *providers.Message // its text, in the history

	models    []providers.Source // the one in use, then its fallbacks
	backend   backend
	history   conversation.Conversation
	unwritten []*providers.Message // not yet in the transcript
	exposed   atomic.Bool          // a secret has passed to or from the agent
	requests  int                  // made so far
	truncated int

	controls  tools.Controls
	workspace tools.Workspace
	decided   tools.Decision // the final one since the last Say
	calls     int            // subflow calls so far
	capture   string         // of a refusal or reported fault

	clock *supervision.Clock
	busy  int // model calls, backoffs and tools in flight: what the clock measures
	idle  messages.Ticket

	paused bool
	notes  []string // the operator's, not yet heard
}

// backend does the thinking for one row of a session's intelligence.
type backend interface {
	// request goes on from the history, until the session's stop, fallBack or End.
	request()
	// close ends what it has running. Nothing else is in flight.
	close(then func())
}

func newSession(f *frame, s *site, b *briefing, first messages.Say) *session {
	return &session{member: member{frame: f}, site: s, briefing: b, say: first}
}

func (s *session) Start() {
	limit := s.options.Timeout.Value
	s.clock = s.NewClock(time.Duration(limit)*time.Second, func() {
		s.Cancel(messages.Failed(record.Timeout, fmt.Sprintf("the agent did not finish within the stage's timeout of %d s", limit)))
	})
	s.models, s.history = s.Models(s.options), conversation.New(s.briefing.system, s.briefing.tools)
	s.controls = tools.Controls{Checklist: s.node.Checklist, Alternatives: s.choices}
	s.workspace = tools.Workspace{
		Dir: s.pwd, Slots: append(s.slots(s.scratch.Tmp.Handle), s.declaredSlots...),
		Masker: s.Masker, Images: s.model().Info().Images, NoBash: !s.node.Allows(tools.Bash.Name), SpillDir: s.scratch.Dir,
	}
	s.backend = s.newBackend()
	s.Handle(s.say)
}

func (s *session) Handle(message any) {
	if !s.Working() {
		return
	}
	say, ok := message.(messages.Say)
	if !ok {
		s.steer(message)
		return
	}
	s.Forget(s.idle)
	s.say, s.controls.Asking, s.decided = say, say.Asking, tools.Decision{}
	s.said = providers.User(say.Text)
	s.add(s.said)
	s.backend.request()
}

func (s *session) add(message *providers.Message) {
	s.history.Add(message)
	s.unwritten = append(s.unwritten, message)
}

// onTheClock marks work that counts against the agent's timeout, until the
// function it returns is called.
func (s *session) onTheClock() (done func()) {
	s.busy++
	s.setClock()
	return func() {
		s.busy--
		s.setClock()
	}
}

func (s *session) setClock() {
	if s.busy > 0 && !s.paused {
		s.clock.Run()
	} else {
		s.clock.Stop()
	}
}

// endsOnTruncation counts a turn that hit the output limit.
func (s *session) endsOnTruncation() bool {
	if s.truncated++; s.truncated < maxTruncated {
		return false
	}
	s.End(messages.Broken(record.Fault, fmt.Sprintf("the model hit its output limit on %d turns in a row; ask for less at a time, or raise the model's maxTokens", maxTruncated)))
	return true
}

// abandon ends a session whose work ignored its cancellation.
func (s *session) abandon(started time.Time) {
	s.note(&record.Unreconciled{At: s.say.At, Started: record.Stamp(started), Stopped: record.Stamp(time.Now())})
	s.endsOn(supervision.ErrAbandoned)
}

// stop hands back to the stage, or ends the session if the agent gave up.
func (s *session) stop() {
	switch s.decided.Tool {
	case tools.Refuse.Name:
		s.giveUp("refusal.txt", messages.Failed(record.Refused, s.decided.Reason))
	case tools.Fault.Name:
		s.giveUp("fault.txt", messages.Broken(record.Fault, s.decided.Reason))
	default:
		if len(s.notes) > 0 { // there might be no next turn otherwise
			s.backend.request()
			return
		}
		if s.endsOn(nil) { // a turn that lands after the timeout has no session to go back to
			return
		}
		s.idle = s.Idle(func() { s.End(messages.Succeeded()) })
		s.Tell(messages.Stopped{Todo: s.controls.Todo(), Decision: messages.Decision{Value: s.decided.Decision, Reason: s.reason(s.decided.Reason)}})
	}
}

func (s *session) giveUp(captureName string, ending messages.Ending) {
	capture := s.path(s.say.At.AttemptDir() + "/checks/" + captureName)
	whole := s.Masker.Mask(ending.Reason)
	if len(whole) > record.MaxReason {
		ending.Reason, ending.ReasonBytes = text.Prefix(whole, record.MaxReason), len(whole)
	}
	s.step(func() error { return files.Write(capture, []byte(whole)) }, func() {
		s.capture = capture
		s.End(ending)
	})
}

func (s *session) Settle(ending messages.Ending) {
	s.backend.close(func() { s.report(ending) })
}

func (s *session) report(ending messages.Ending) {
	if cancelled, ok := s.Cancelled(); ok && ending.OK() {
		ending = cancelled
	}
	history := s.history.Messages()
	done := messages.Done{Ending: ending, Capture: s.capture, Unanswered: len(history) > 0 && history[len(history)-1] == s.said}
	if len(s.unwritten) == 0 {
		s.Report(done)
		return
	}
	transcript, last := s.transcript(), s.unwritten
	s.Do(func() error { return transcript.append(last...) }, func(error) { s.Report(done) }) // the ending already says what matters
}
