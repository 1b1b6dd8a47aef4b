package record

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"bot/internal/failure"
)

// Fold builds a Summary one event at a time, and holds the events to the rules
// of a valid record. Its zero value is ready for a record's first event.
type Fold struct {
	Summary
	holds
	stages  map[place]*Stage
	fanouts map[place]*Fanout
	ended   map[place]bool // containers
}

// place is one repeat of a stage or container.
type place struct {
	stage  string
	repeat int
}

func (a At) place() place { return place{a.Stage, a.Repeat} }

// Open opens the record of a run, or of the child whose directory is named
// relative to it.
func Open(runDir, child string) (*os.File, error) {
	name, owner := FileName, "the run "+path.Base(runDir)
	if child != "" {
		name, owner = child+"/"+FileName, "the child "+child
	}
	file, err := OpenBeneath(runDir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, failure.NotFound("record-missing", "%s has no record: %w", owner, err)
	}
	return file, err
}

// Load folds the record of a run, or of the child whose directory is named
// relative to it. An incomplete record is no error. With an InvalidError it
// also returns the fold of the lines before the bad one.
func Load(runDir, child string) (*Fold, error) {
	fold := new(Fold)
	file, err := Open(runDir, child)
	if err != nil {
		return fold, err
	}
	defer file.Close()
	err = fold.Consume(NewReader(file), nil)
	if bad, ok := errors.AsType[*InvalidError](err); ok && child != "" { // `run record` shows only the root's
		err = failure.Integrity(failure.From(err).Cause, "in the child %s, %w; read its %s as stored", child, bad, FileName).WithDetails(bad)
	}
	return fold, err
}

// Consume adds every whole line that r has now, and passes each to visit, which
// may be nil. Call it again to follow a live record.
func (f *Fold) Consume(r *Reader, visit func(Line) error) error {
	for {
		line, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = f.Add(line.Event)
		}
		if err == nil && visit != nil {
			err = visit(line)
		}
		if err != nil {
			return err
		}
	}
}

// Add folds in the record's next event. One that breaks a rule gives an
// InvalidError and changes nothing.
func (f *Fold) Add(event Event) error {
	if err := f.add(event); err != nil {
		return invalid(f.Events+1, Inconsistent, fmt.Sprintf("is a %s that %v", event.Kind(), err))
	}
	f.note(event)
	f.Events++
	f.LastTS = event.Head().TS
	return nil
}

// Stage returns one repeat of a stage, or nil. Outside a LOOP, repeat is 0.
func (f *Fold) Stage(stage string, repeat int) *Stage { return f.stages[place{stage, repeat}] }

// Fanout returns the FANOUT at a stage, or nil.
func (f *Fold) Fanout(stage string) *Fanout { return f.fanouts[place{stage: stage}] }

// The errors below complete the sentence "it is a <kind> that ...".
func (f *Fold) add(event Event) error {
	if _, err := time.Parse(time.RFC3339, event.Head().TS); err != nil {
		return errors.New("has no valid ts")
	}
	start, isStart := event.(*RunStart)
	switch {
	case f.End != nil:
		return errors.New("follows run_end")
	case isStart && f.Start != nil:
		return errors.New("is not the first")
	case isStart:
		f.Start = start
		f.stages, f.fanouts, f.ended = map[place]*Stage{}, map[place]*Fanout{}, map[place]bool{}
		return nil
	case f.Start == nil:
		return errors.New("comes before run_start")
	}
	switch e := event.(type) {
	case *RunEnd:
		return f.endRun(e)
	case *Signal:
		return f.signal(e)
	case *HashDrift:
		f.Drift = append(f.Drift, e)
		return nil
	case *StageStart:
		return f.startAttempt(e)
	case *StageCarried:
		return f.carryStage(e)
	case *SubflowCall:
		if e.Via == "fanout" {
			return f.reportItem(e)
		}
		return f.work(e.At, e)
	case *Prompt, *ProviderStart, *Turn, *ProviderRetry, *Compaction, *Fallback, *NoteGiven, *ToolCall, *GateStart, *Check, *Hook, *Unreconciled, *StageEnd:
		return f.work(Where(event), event)
	default:
		return f.addContainer(event)
	}
}

type located interface{ where() At }

func (a At) where() At { return a }

// Where is the attempt that an event belongs to, or the zero At.
func Where(event Event) At {
	if e, ok := event.(located); ok {
		return e.where()
	}
	return At{}
}

func (f *Fold) signal(e *Signal) error {
	if f.Signal != nil {
		return errors.New("is not the first")
	}
	if err := paired(128+e.Signal, Signalled); err != nil {
		return fmt.Errorf("names signal %d, which does not end a run", e.Signal)
	}
	f.Signal = e
	return nil
}

func (f *Fold) endRun(e *RunEnd) error {
	if err := paired(e.Exit, e.Cause); err != nil {
		return err
	}
	if f.Signal == nil && e.Cause == Signalled {
		return errors.New("blames a signal which the record does not have")
	}
	if f.Signal != nil && e.Exit != 128+f.Signal.Signal {
		return fmt.Errorf("has exit %d after signal %d", e.Exit, f.Signal.Signal)
	}
	f.End = e
	return nil
}

// paired refuses an exit code that does not go with its cause.
func paired(exit int, cause Cause) error {
	ok := false
	switch cause {
	case Success:
		ok = exit == 0
	case Refused, Exhausted, Rejected, Blocked:
		ok = exit == 1
	case Timeout:
		ok = exit == 1 || exit == 2
	case Fault:
		ok = exit == 2
	case Signalled:
		ok = exit == SignalExit(syscall.SIGHUP) || exit == SignalExit(syscall.SIGINT) || exit == SignalExit(syscall.SIGTERM)
	}
	if !ok {
		return fmt.Errorf("pairs exit %d with cause %q", exit, cause)
	}
	return nil
}

// pairedIfEnded is paired for work that has no ending if it never started.
func pairedIfEnded(exit *int, cause Cause) error {
	switch {
	case exit != nil:
		return paired(*exit, cause)
	case cause != "":
		return fmt.Errorf("has cause %q and no exit", cause)
	}
	return nil
}
