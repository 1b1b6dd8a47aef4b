package actors

import (
	"context"
	"errors"
	"time"

	"bot/internal/conversation"
	"bot/internal/prompt"
	"bot/internal/record"
	"bot/internal/throttle"
	"bot/internal/tools"
	"bot/messages"
	"bot/providers"
	"bot/supervision"
)

const (
	ownRetries            = 4 // of a failure that no other session shares
	retriesBeforeFallback = 2
	firstDelay            = time.Second
	// providerPatience bounds the wait for a provider that serves no one; a
	// shorter stage timeout bounds it further.
	providerPatience = 10 * time.Minute
)

// modelLoop is the backend of a built-in model: it asks the model, runs the
// calls, and goes round until the model stops. session_window.go keeps the
// requests small enough.
type modelLoop struct {
	*session
	asked   providers.Model
	older   *conversation.Older // while the next request is for its summary
	caller  throttle.Caller
	retries retries
}

func (s *modelLoop) close(then func()) { then() }

// retries counts the tries of one request.
type retries struct {
	all, own   int
	overflowed bool
}

// exchange is one request's result. A reply that was paid for is kept even if
// the transcript could not take it.
type exchange struct {
	reply      *providers.Message
	failure    error
	transcript error
}

// request asks the model for a turn, once admitted and permitted.
func (s *modelLoop) request() {
	s.makeRoom()
	info := s.model().Info()
	s.await(messages.Admit{Provider: info.Provider, Caller: &s.caller, CanFallBack: s.canFallBack()}, func(place messages.Ticket) {
		start := &record.ProviderStart{At: s.say.At, Provider: info.Provider, Model: info.ID}
		s.proceed(messages.Append{Start: start, Purpose: messages.Spending}, func() { s.call(place) })
	}, s.providerDown)
}

func (s *modelLoop) call(place messages.Ticket) {
	s.hearNotes()
	model, transcript, unwritten := s.asked, s.transcript(), s.unwritten
	metered, price := s.Budget.NeedsUsage(), s.model().Info().Price
	request := &providers.Request{
		System: s.briefing.system, Tools: s.briefing.offered(s.controls.Asking), Messages: s.history.Messages(),
		Session: s.briefing.cacheKey, Document: s.node.Document, Turn: s.requests,
	}
	if s.older != nil {
		request.Tools, request.Messages = nil, []*providers.Message{s.older.Ask}
	}
	s.unwritten = nil
	s.requests++
	started, offTheClock := time.Now(), s.onTheClock()
	supervision.Go(s, func(ctx context.Context) (x exchange, _ error) {
		if x.transcript = transcript.append(unwritten...); x.transcript != nil {
			return x, x.transcript
		}
		if x.reply, x.failure = model.Complete(ctx, request); x.failure == nil {
			if metered && x.reply.Usage.TotalTokens == 0 { // or the budget would never be reached
				x.reply.Usage = request.Estimate(x.reply).Priced(price)
			}
			x.transcript = transcript.append(x.reply)
		}
		return x, nil
	}, func(x exchange, err error) {
		offTheClock()
		switch {
		case errors.Is(err, supervision.ErrAbandoned):
			s.abandon(started)
		case err != nil || x.failure != nil:
			s.failed(place, errors.Join(err, x.failure))
		case x.transcript != nil:
			s.note(s.turnEvent(x.reply.Usage, x.reply.StopReason))
			s.endsOn(x.transcript)
		case s.older != nil:
			s.release(place, true)
			s.note(s.turnEvent(x.reply.Usage, x.reply.StopReason))
			s.summarized(x.reply.Text())
		default:
			s.release(place, true)
			s.retries = retries{}
			s.answered(x.reply)
		}
	})
}

// answered takes a whole turn. The turn's event doubles as the permit for its calls.
func (s *modelLoop) answered(reply *providers.Message) {
	s.history.Add(reply)
	if reply.StopReason == providers.StopLength {
		s.cutShort(reply)
		return
	}
	s.truncated = 0
	turn := s.decideCalls(reply.Calls())
	turn.events = append(turn.events, s.turnEvent(reply.Usage, reply.StopReason))
	if len(turn.calls) == 0 {
		s.note(turn.events...)
		s.stop()
		return
	}
	purpose := messages.Spending // calls are of no use unless another request may follow
	if s.endsRound(turn) {
		purpose = messages.Finishing
	}
	s.proceed(messages.Append{Facts: turn.events, Purpose: purpose}, func() { s.runCalls(turn, func() { s.callsDone(turn) }) })
}

// cutShort goes on after a turn that hit the output limit. None of its calls run.
func (s *modelLoop) cutShort(reply *providers.Message) {
	s.note(s.turnEvent(reply.Usage, reply.StopReason))
	calls := reply.Calls()
	for _, call := range calls {
		s.add(providers.ToolResult(call, []providers.Block{providers.Text(prompt.CallCut())}, true))
	}
	if s.endsOnTruncation() {
		return
	}
	if len(calls) == 0 {
		s.add(providers.User(prompt.Truncated()))
	}
	s.request()
}

func (s *modelLoop) callsDone(t *turn) {
	for i, result := range t.results {
		if result == nil {
			result = new(tools.Fail("The call was not run."))
		}
		s.add(providers.ToolResult(t.calls[i], result.Content, result.IsError))
	}
	switch {
	case s.endsOn(nil):
	case s.endsRound(t):
		s.stop()
	default:
		s.request()
	}
}

// failed records a request that gave no turn, and asks whose trouble that is.
func (s *modelLoop) failed(place messages.Ticket, err error) {
	lost := providers.Assistant(s.model().Info(), nil, providers.StopError)
	lost.ErrorMessage = s.reason(err.Error())
	failure, isProviders := errors.AsType[*providers.Failure](err)
	_, cancelled := s.Cancelled()
	if isProviders {
		lost.Usage = failure.Usage
	} else if cancelled {
		lost.StopReason = providers.StopAborted
	}
	s.unwritten = append(s.unwritten, lost)
	s.note(s.turnEvent(lost.Usage, lost.StopReason))
	if cancelled || !isProviders {
		s.endsOn(err)
		return
	}
	patience := min(providerPatience, time.Duration(s.options.Timeout.Value)*time.Second)
	s.dropPlace(place)
	supervision.Ask(s, s.governor, supervision.Impatient, func(ticket messages.Ticket) any {
		return messages.Complain{Ticket: ticket, Place: place, Failure: failure, Patience: patience}
	}, func(verdict messages.Verdict, err error) {
		if !s.endsOn(err) {
			s.recover(failure, verdict)
		}
	})
}

func (s *modelLoop) recover(failure *providers.Failure, verdict messages.Verdict) {
	delay := max(firstDelay<<s.retries.own, failure.RetryAfter)
	switch {
	case verdict.Refusal != nil:
		s.providerDown(*verdict.Refusal)
	case s.older != nil && (failure.Kind == providers.Overflow || failure.Kind == providers.Fatal):
		s.summarized("")
	case failure.Kind == providers.Overflow:
		s.overflowed(failure)
	case verdict.Shared:
		s.noteRetry(failure, verdict.Wait)
		s.request()
	case verdict.Alone:
		s.noteRetry(failure, verdict.Wait)
		s.Sleep(verdict.Wait, func(interrupted error) {
			if !s.endsOn(interrupted) {
				s.request()
			}
		})
	case failure.Kind == providers.Transient && s.canFallBack() && (s.retries.own == retriesBeforeFallback || delay >= s.clock.Left()):
		s.fallBack(failure.Message)
	case failure.Kind != providers.Transient || s.retries.own == ownRetries || delay >= s.clock.Left():
		s.End(messages.Faulted(failure))
	default:
		s.retries.own++
		s.noteRetry(failure, delay)
		offTheClock := s.onTheClock()
		s.Sleep(delay, func(interrupted error) {
			offTheClock()
			if !s.endsOn(interrupted) {
				s.request()
			}
		})
	}
}

func (s *modelLoop) noteRetry(failure *providers.Failure, delay time.Duration) {
	s.retries.all++
	s.note(&record.ProviderRetry{At: s.say.At, Attempt: s.retries.all, DelayMS: delay.Milliseconds(), Reason: s.reason(failure.Message)})
}
