package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"bot/internal/files"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

// succeed runs `success` and seals. Work that has passed every check is sealed
// even under a signal, if nothing more has to start.
func (s *stage) succeed() {
	if s.node.Success == nil && !s.asks {
		s.End(messages.Succeeded())
		return
	}
	s.hook("success", s.node.Success, s.after(s.seal))
}

// seal checks that the output is still the one that passed, now that more has
// run, and gives the last attempt its copy.
func (s *stage) seal() {
	passed, sealed := *s.output, *s.output
	sealed.Path = s.outputPath(s.frame, s.at)
	s.Do(func() error {
		if sealed.Path != passed.Path {
			if err := files.CopyVerified(passed.Path, sealed.Path, passed.SHA256, 0o666); err != nil {
				return err
			}
		}
		now, err := files.Hash(s.scratch.Output)
		if err != nil && !isMissing(err) {
			return err
		}
		if now.SHA256 != passed.SHA256 {
			return fmt.Errorf("the output changed after it passed its checks: %w",
				&files.DriftError{File: sealed.Ref(s.dir).Path, Expected: passed.SHA256, Actual: now.SHA256})
		}
		return nil
	}, s.next(func() {
		s.output = &sealed
		s.End(messages.Succeeded())
	}))
}

// fail keeps whatever output there is, and runs `failure`, whose own troubles
// never change the ending.
func (s *stage) fail(failed messages.Done) {
	s.failing = true
	ending, at, kept := s.blame(failed.Ending, s.at), s.at, s.output
	_, cancelled := s.Cancelled()
	hook := s.node.Failure
	if cancelled || ending.Cause == record.Signalled {
		hook = nil
	}
	capture := failed.Capture
	supervision.Files(s, func() (*record.Artifact, error) {
		if hook != nil && capture == "" {
			_ = files.Write(s.scratch.Reason, []byte(ending.Reason)) // the hook still learns the cause
		}
		if kept != nil || s.isChooser() {
			return kept, nil
		}
		return s.keepOutput(s.frame, at)
	}, func(output *record.Artifact, _ error) { // an output that cannot be kept is not claimed
		s.output = output
		s.hook("failure", hook, func(messages.Done) { s.End(ending) },
			"CAUSE="+string(ending.Cause), "REASON="+cmp.Or(capture, s.scratch.Reason))
	})
}

func (s *stage) Settle(ending messages.Ending) {
	done := messages.Done{Ending: ending, Decision: s.decision}
	if !s.opened {
		s.Report(done)
		return
	}
	done.Ending = s.blame(ending, s.at)
	event := &record.StageEnd{At: s.at, Outcome: done.Outcome}
	if s.output != nil {
		event.Output, event.Sealed, event.Judged = new(s.output.Ref(s.dir)), new(ending.OK()), new(s.judged)
		if ending.OK() {
			done.Outputs = []record.Artifact{*s.output}
		}
	}
	s.note(event)
	// Ending what the stage left running is a wait on processes, so it stays off the file pool.
	s.Try(func(context.Context) error { return s.scope.Sweep() }, func(swept error) {
		s.Do(s.tearDown, func(err error) {
			if err = errors.Join(swept, err); err != nil {
				s.note(&record.TmpTeardown{At: s.at, Reason: s.reason(err.Error())})
			}
			s.Report(done)
		})
	})
}

func (s *stage) tearDown() error {
	var err error
	if s.sharedTmp == nil {
		err = s.scratch.Tmp.Destroy()
	}
	if s.loan != nil {
		s.library.Return(s.loan)
	} else if !s.isRoot() && len(s.briefing.skills) > 0 { // thousands of items must not each leave a copy
		err = errors.Join(err, files.Remove(s.scratch.Skills))
	}
	return err
}
