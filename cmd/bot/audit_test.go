package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/scratch"
)

// auditRun checks what holds for every run that ended, however it ended: each
// record of its family is valid and complete, names only files that are there
// as it describes them, and no lock, process group or $TMP is left.
func auditRun(dir string, exit int) error {
	end, err := auditRecord(dir)
	if err != nil {
		return err
	}
	if end.Exit != exit {
		return fmt.Errorf("the record says exit %d, and the process %d", end.Exit, exit)
	}
	return errors.Join(mustBeGone(dir+".lock"), mustBeGone(dir+"/"+record.GroupsDir))
}

func auditRecord(dir string) (*record.RunEnd, error) {
	file, err := os.Open(dir + "/" + record.FileName)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var fold record.Fold
	var faults []error
	drifted := false
	err = fold.Consume(record.NewReader(file), func(line record.Line) error {
		if seq := line.Event.Head().Seq; seq != int64(line.Number) {
			return fmt.Errorf("line %d has seq %d", line.Number, seq)
		}
		_, drift := line.Event.(*record.HashDrift)
		drifted = drifted || drift
		faults = append(faults, auditEvent(dir, line.Event))
		return nil
	})
	if drifted { // the record itself says that a file is not as it was
		faults = nil
	}
	if err == nil && !fold.Complete() {
		err = errors.New("the record has no ending")
	}
	for _, stage := range fold.Stages {
		if stage.End == nil && stage.Carried == nil {
			faults = append(faults, fmt.Errorf("%s has no stage_end", stage.Stage))
		}
	}
	if err = errors.Join(append(faults, err)...); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return fold.End, nil
}

func auditEvent(dir string, event record.Event) (err error) {
	holds := func(ref record.Ref) { err = errors.Join(err, files.Verify(filepath.Join(dir, ref.Path), ref.SHA256)) }
	switch e := event.(type) {
	case *record.RunStart:
		holds(e.Request.Ref)
	case *record.StageStart:
		for _, input := range e.Received {
			holds(input.Ref)
		}
		if e.Slots != nil {
			err = errors.Join(err, mustBeGone(e.Slots.Tmp), mustBeGone(scratch.NewTmp(e.Slots.Tmp).Handle))
		}
	case *record.StageEnd:
		if e.Output != nil {
			holds(*e.Output)
		}
	case *record.Check:
		_, err = os.Stat(filepath.Join(dir, e.Capture))
	case *record.Hook:
		_, err = os.Stat(filepath.Join(dir, e.Capture))
	case *record.SubflowCall:
		if e.Started {
			var end *record.RunEnd
			if end, err = auditRecord(filepath.Join(dir, e.Child)); err == nil && end.Cause != e.Cause && !conflicted(dir, e) {
				err = fmt.Errorf("call %d is recorded as %q, and its own record says %q", e.Call, e.Cause, end.Cause)
			}
		}
	}
	return err
}

// conflicted reports an item that passed by its own record, and then could not be merged.
func conflicted(dir string, row *record.SubflowCall) bool {
	fold, err := record.Load(dir, "")
	return err == nil && row.Via == "fanout" && fold.Fanout(row.Stage).Items[row.Call-1].Conflicted
}

func mustBeGone(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s was left behind", path)
	}
	return nil
}
