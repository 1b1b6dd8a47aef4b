package actors

import (
	"context"
	"errors"
	"time"

	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/secrets"
	"bot/internal/throttle"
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
func (s *session) request() {
	s.makeRoom()
	info := s.model().Info()
	s.await(messages.Admit{Provider: info.Provider, Caller: s.caller, CanFallBack: s.canFallBack()}, func(place messages.Ticket) {
		start := &record.ProviderStart{At: s.say.At, Provider: info.Provider, Model: info.ID}
		s.proceed(messages.Append{Start: start, Purpose: messages.Spending}, func() { s.call(place) })
	}, s.providerDown)
}

func (s *session) model() providers.Model { return s.models[0] }

func (s *session) canFallBack() bool { return len(s.models) > 1 }

// providerDown goes on with the next fallback. With none, the run stops spending:
// every other item would fail the same way, and a resume can take them up.
func (s *session) providerDown(ending messages.Ending) {
	if s.canFallBack() {
		s.fallBack(ending.Reason)
		return
	}
	s.drain(ending)
	s.End(ending)
}

func (s *session) fallBack(reason string) {
	from, to := s.models[0].Info(), s.models[1].Info()
	s.note(&record.Fallback{At: s.say.At, FromProvider: from.Provider, FromModel: from.ID, Provider: to.Provider, Model: to.ID, Reason: s.reason(reason)})
	s.models, s.caller, s.retries, s.workspace.Images = s.models[1:], &throttle.Caller{}, retries{}, to.Images
	s.history.Forget()
	s.request()
}

func (s *session) call(place messages.Ticket) {
	s.hearNotes()
	model, transcript, unwritten := s.model(), s.transcript(), s.unwritten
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
			s.summarized(x.reply)
		default:
			s.release(place, true)
			s.retries = retries{}
			s.answered(x.reply)
		}
	})
}

// abandon ends a session whose work ignored its cancellation.
func (s *session) abandon(started time.Time) {
	s.note(&record.Unreconciled{At: s.say.At, Started: record.Stamp(started), Stopped: record.Stamp(time.Now())})
	s.endsOn(supervision.ErrAbandoned)
}

// failed records a request that gave no turn, and asks whose trouble that is.
func (s *session) failed(place messages.Ticket, err error) {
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

func (s *session) recover(failure *providers.Failure, verdict messages.Verdict) {
	delay := max(firstDelay<<s.retries.own, failure.RetryAfter)
	switch {
	case verdict.Refusal != nil:
		s.providerDown(*verdict.Refusal)
	case failure.Kind == providers.Overflow:
		s.overflowed(failure)
	case verdict.Shared:
		s.noteRetry(failure, verdict.Wait)
		s.request()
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

func (s *session) noteRetry(failure *providers.Failure, delay time.Duration) {
	s.retries.all++
	s.note(&record.ProviderRetry{At: s.say.At, Attempt: s.retries.all, DelayMS: delay.Milliseconds(), Reason: s.reason(failure.Message)})
}

func (s *session) turnEvent(used providers.Usage, stop providers.StopReason) record.Event {
	info := s.model().Info()
	turn := &record.Turn{At: s.say.At, Provider: info.Provider, Model: info.ID, Stop: string(stop)}
	turn.Tokens = record.Tokens{
		Input: int64(used.Input), Output: int64(used.Output),
		CacheRead: int64(used.CacheRead), CacheWrite: int64(used.CacheWrite), Total: int64(used.TotalTokens),
	}
	if info.Price != nil {
		turn.CostUSD = &used.Cost.Total
	}
	return turn
}

// transcript is a session.jsonl. It is open only while being written.
type transcript struct {
	path   string
	masker *secrets.Masker
}

func (s *session) transcript() transcript {
	return transcript{s.path(s.say.At.RepeatDir() + "/" + record.SessionFile), s.Masker}
}

func (t transcript) append(messages ...*providers.Message) error {
	var lines []byte
	for _, message := range messages {
		line, err := message.Line()
		if err != nil {
			return err
		}
		if message.Role != providers.RoleToolResult { // the tools mask their own
			line = []byte(t.masker.Mask(string(line)))
		}
		if lines == nil {
			lines = line
		} else {
			lines = append(lines, line...)
		}
	}
	_, err := files.Append(t.path, lines)
	return err
}
