package record

import (
	"errors"
	"fmt"
)

var errNoStage = errors.New("names no stage")

func (f *Fold) startAttempt(e *StageStart) error {
	stage, attempts := f.stages[e.place()], 0
	if stage != nil {
		attempts = len(stage.Attempts)
	}
	switch {
	case e.Stage == "":
		return errNoStage
	case stage != nil && stage.over():
		return fmt.Errorf("follows the end of stage %s", e.Stage)
	case e.Retry != attempts+1:
		return fmt.Errorf("starts attempt %d of stage %s when %d is next", e.Retry, e.Stage, attempts+1)
	case stage == nil:
		stage = f.newStage(e.At)
	}
	stage.Attempts = append(stage.Attempts, &Attempt{Start: e})
	return nil
}

func (f *Fold) carryStage(e *StageCarried) error {
	if e.Stage == "" {
		return errNoStage
	}
	if f.stages[e.place()] != nil {
		return fmt.Errorf("repeats stage %s", e.Stage)
	}
	f.newStage(e.At).Carried = e
	return nil
}

func (f *Fold) newStage(at At) *Stage {
	stage := &Stage{Stage: at.Stage, Repeat: at.Repeat}
	f.stages[at.place()] = stage
	f.Stages = append(f.Stages, stage)
	return stage
}

func (s *Stage) over() bool { return s.End != nil || s.Carried != nil }

// work folds in an event that belongs to a started attempt.
func (f *Fold) work(at At, event Event) error {
	stage := f.stages[at.place()]
	switch {
	case stage != nil && stage.over():
		return fmt.Errorf("follows the end of stage %s", at.Stage)
	case stage == nil || at.Retry < 1 || at.Retry > len(stage.Attempts):
		return fmt.Errorf("comes before the start of attempt %d of stage %q", at.Retry, at.Stage)
	}
	attempt := stage.Attempts[at.Retry-1]
	switch e := event.(type) {
	case *ProviderStart:
		stage.calls++
		f.unanswered++
	case *Turn:
		if stage.calls > 0 {
			stage.calls--
			f.unanswered--
		}
		attempt.Turns++
		attempt.Usage, stage.Usage, f.Own = attempt.Usage.Plus(e.Usage), stage.Usage.Plus(e.Usage), f.Own.Plus(e.Usage)
	case *ProviderRetry:
		attempt.Retries++
	case *ToolCall:
		attempt.Decisions = append(attempt.Decisions, e)
	case *Compaction, *Fallback, *NoteGiven:
		attempt.Asides = append(attempt.Asides, e)
	case *Check:
		attempt.Checks = append(attempt.Checks, e)
	case *Hook:
		attempt.Hooks = append(attempt.Hooks, e)
	case *Unreconciled:
		f.abandoned = true
	case *SubflowCall:
		if err := pairedIfEnded(e.Exit, e.Cause); err != nil {
			return err
		}
		f.Calls = append(f.Calls, e)
		f.unsummed = f.unsummed || e.Started
	case *StageEnd:
		return stage.end(e)
	}
	return nil
}

func (s *Stage) end(e *StageEnd) error {
	if err := paired(e.Exit, e.Cause); err != nil {
		return err
	}
	if e.Retry != len(s.Attempts) {
		return fmt.Errorf("names attempt %d of stage %s when %d is the last", e.Retry, e.Stage, len(s.Attempts))
	}
	s.End = e
	return nil
}
