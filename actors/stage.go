package actors

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/asynkron/protoactor-go/actor"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/prompt"
	"bot/internal/record"
	"bot/internal/scratch"
	"bot/messages"
	"bot/supervision"
)

// stage takes one repeat of a stage from its slots to its seal:
//
//	open, prepare, before, brief, (agent, $TMP, checks)+, question, success, seal
//
// Any step may go to fail instead. The steps that end it are in stage_end.go.
type stage struct {
	member
	*site
	job      job
	at       record.At // the current attempt
	briefing *briefing
	loan     *scratch.Loan // of its skills

	opened, held, warned, asking bool
	failing                      bool
	session                      *actor.PID
	overflow                     *messages.Ending  // found by the tmp watcher
	finished                     *messages.Stopped // of an agent that has yet to answer the warning about $TMP
	silenced                     *messages.Ending  // why it never will
	output                       *record.Artifact  // the current attempt's copy
	judged                       bool
	decision                     messages.Decision
}

func newStage(f *frame, node *assembly.Stage, j job) *stage {
	s := &stage{member: member{frame: f}, site: newSite(f, node, j.at(node)), job: j, at: j.at(node)}
	s.asks = j.question != ""
	return s
}

func newChooser(f *frame, node *assembly.Choose, j job) *stage {
	s := newStage(f, &assembly.Stage{Agent: node.Agent}, j)
	for _, alternative := range node.Alternatives {
		s.choices = append(s.choices, alternative.Name)
	}
	return s
}

func (s *stage) Start() {
	supervision.Files(s, func() (*briefing, error) { return s.brief(s.site) }, func(b *briefing, err error) {
		if s.endsOn(err) {
			return
		}
		s.briefing = b
		s.proceed(messages.Append{Start: s.startEvent(s.at), Purpose: messages.Spending}, s.prepare)
	})
}

// next goes on to then, unless the step before it failed or was cut short.
func (s *stage) next(then func()) func(error) {
	return func(err error) {
		if ending, stop := s.setback(err); stop {
			s.fail(messages.Done{Ending: ending})
		} else if s.overflow != nil {
			s.fail(messages.Done{Ending: *s.overflow})
		} else {
			then()
		}
	}
}

// after is next for a child's Done.
func (s *stage) after(then func()) func(messages.Done) {
	return func(done messages.Done) {
		if !done.OK() {
			s.fail(done)
			return
		}
		s.next(then)(nil)
	}
}

func (s *stage) prepare() {
	s.opened = true
	checks := s.at.AttemptDir() + "/checks"
	supervision.Files(s, func() (*scratch.Loan, error) {
		if err := errors.Join(files.MkdirBelow(s.dir, checks), s.scratch.Create(s.job.inputs, len(s.subflows) > 0)); err != nil {
			return nil, err
		}
		// A flow's $TMP is there already, unless an earlier stage removed it, or put
		// a directory of its own in the handle's place.
		if err := s.scratch.Tmp.Create(); err != nil && s.sharedTmp == nil {
			return nil, err
		}
		return s.provideSkills(s.site, s.briefing)
	}, func(loan *scratch.Loan, err error) {
		if err == nil {
			s.loan = loan
		}
		s.next(s.begin)(err)
	})
}

func (s *stage) begin() {
	s.Spawn(&tmpWatcher{tmp: s.scratch.Tmp, ceiling: s.Plan.TmpMaxBytes}, s.overflowed)
	s.hook("before", s.node.Before, s.after(s.work))
}

// overflowed cuts short whatever the stage is waiting for; that then fails it.
// A stage that has already failed keeps its ending, and its failure hook.
func (s *stage) overflowed(done messages.Done) {
	if !done.OK() && !s.failing {
		s.overflow = &done.Ending
		s.Interrupt(done.Ending)
	}
}

func (s *stage) hook(name string, file *assembly.Executable, then func(messages.Done), env ...string) {
	if file == nil {
		then(messages.Done{Ending: messages.Succeeded()})
		return
	}
	s.Spawn(&hook{executor: s.executor(), name: name, file: *file, env: env}, then)
}

func (s *stage) executor() executor {
	return executor{member: member{frame: s.frame}, site: s.site, at: s.at}
}

func (s *stage) work() {
	if s.node.Run != nil {
		s.check(messages.Stopped{})
		return
	}
	at := s.at
	supervision.Files(s, func() (opening, error) { return s.writePrompt(at) }, func(o opening, err error) {
		s.next(func() {
			s.note(o.event)
			first := messages.Say{Text: o.firstTurn, At: s.at}
			s.session = s.Spawn(newSession(s.frame, s.site, s.briefing, first), s.sessionEnded)
		})(err)
	})
}

func (s *stage) sessionEnded(done messages.Done) {
	s.session = nil
	switch {
	case s.held: // it ends only when cancelled, and so does whatever else is awaited
	case s.finished != nil && done.Unanswered && done.RunWide && done.Cause != record.Signalled:
		// The run stopped spending, and only the warning about $TMP went unheard.
		s.silenced = &done.Ending
		s.next(func() { s.check(*s.finished) })(nil)
	default:
		s.fail(done)
	}
}

func (s *stage) say(text string) {
	if s.session == nil {
		s.fail(messages.Done{Ending: *cmp.Or(s.silenced, new(messages.Broken(record.Fault, "the agent's session was lost")))})
		return
	}
	s.held = false
	s.Send(s.session, messages.Say{Text: text, At: s.at, Asking: s.asking})
}

// Handle takes the one message beyond the protocol: the agent has stopped.
func (s *stage) Handle(message any) {
	stopped, ok := message.(messages.Stopped)
	if !ok || !s.Working() {
		return
	}
	s.held, s.finished = true, nil
	if s.asking || s.isChooser() {
		s.next(func() { s.decide(stopped.Decision) })(nil)
		return
	}
	supervision.Files(s, func() (scratch.Survey, error) {
		survey := s.scratch.Tmp.Survey()
		return survey, survey.Within(s.Plan.TmpMaxBytes)
	}, func(survey scratch.Survey, err error) {
		s.next(func() { s.warnOrCheck(survey, stopped) })(err)
	})
}

func (s *stage) warnOrCheck(survey scratch.Survey, stopped messages.Stopped) {
	if s.warned || len(survey) == 0 {
		s.check(stopped)
		return
	}
	s.warned, s.finished = true, new(stopped)
	entries := make([]prompt.Entry, len(survey))
	for i, entry := range survey {
		entries[i] = prompt.Entry(entry)
	}
	s.say(prompt.TmpWarning(entries, s.sharedTmp != nil))
}

func (s *stage) check(stopped messages.Stopped) {
	s.Spawn(&check{executor: s.executor(), todo: stopped.Todo}, func(done messages.Done) {
		if len(done.Outputs) > 0 {
			s.output, s.judged = &done.Outputs[0], done.OK() || done.Feedback != "" || done.Cause == record.Blocked
		}
		switch {
		case done.Feedback != "":
			s.next(func() { s.sendBack(done) })(nil)
		case !done.OK():
			s.fail(done)
		case s.asks:
			s.asking = true
			s.next(func() { s.say(prompt.Question(s.job.question)) })(nil)
		default:
			s.succeed()
		}
	})
}

// sendBack spends a retry on a failed check, in the same session.
func (s *stage) sendBack(failed messages.Done) {
	if s.node.Run != nil {
		failed.Cause = record.Rejected
	}
	if s.node.Run != nil || s.at.Retry > s.options.Retries.Value {
		s.fail(failed)
		return
	}
	at := s.at
	at.Retry++
	s.permit(messages.Append{Start: s.startEvent(at), Purpose: messages.Spending}, func(refusal *messages.Ending) {
		if refusal != nil {
			s.fail(messages.Done{Ending: *refusal})
			return
		}
		s.at = at
		if !s.asking { // an output that has passed stands while the question is open
			s.output, s.judged = nil, false
		}
		s.Do(func() error { return files.Mkdir(s.path(at.AttemptDir() + "/checks")) }, s.next(func() { s.say(failed.Feedback) }))
	})
}

// decide takes a chooser's selection or the answer to a loop's question.
func (s *stage) decide(decision messages.Decision) {
	s.decision = decision
	switch {
	case s.asking && decision.Value != "":
		s.succeed()
	case s.asking:
		s.undecided("question", "the agent did not answer the loop's question", prompt.QuestionUnanswered())
	case slices.Contains(s.choices, decision.Value):
		declined := slices.DeleteFunc(slices.Clone(s.choices), func(name string) bool { return name == decision.Value })
		s.note(&record.Chose{At: s.at, Chose: decision.Value, Declined: declined, Reason: decision.Reason})
		s.End(messages.Succeeded())
	default:
		s.undecided("select", fmt.Sprintf("the agent selected none of %s", strings.Join(s.choices, ", ")), prompt.SelectionMissing(s.choices))
	}
}

func (s *stage) undecided(name, reason, feedback string) {
	capture := s.at.AttemptDir() + "/checks/" + name + ".txt"
	s.Do(func() error { return files.Write(s.path(capture), []byte(feedback)) }, s.next(func() {
		s.note(&record.Check{At: s.at, Check: name, Exit: new(1), Capture: capture})
		s.sendBack(messages.Done{Ending: messages.Failed(record.Exhausted, reason), Feedback: feedback, Capture: s.path(capture)})
	}))
}
