// Package runindex answers questions about all the runs of a home.
package runindex

import (
	"errors"
	"io/fs"

	"bot/internal/home"
	"bot/internal/inspect"
	"bot/internal/record"
)

// A listing reads a record whole only up to these sizes, which keeps a page
// quick whatever its runs hold. Beyond them it takes the first and last lines.
const (
	maxEndedBytes      = 1 << 20
	maxUnfinishedBytes = 8 << 20 // higher, since its last lines lag behind its tokens
)

// Row is one run of a listing. What its record does not say is empty or nil.
type Row struct {
	ID, Assembly, Flow string
	StartedAt, EndedAt string
	Duration           *int64 // milliseconds
	State              inspect.State
	Exit               *int
	Cause              record.Cause
	Tokens             *int64
	Partial            bool // Tokens is a lower bound
	Cost               *float64
	ContinuedFrom      string
	Skimmed            bool  // only the ends of the record were read
	Problem            error // why the record cannot be read
}

// Summarize reads one run. Whatever is wrong with it becomes its state.
func Summarize(h home.Home, name string) Row {
	return Filter{}.summarize(h, name)
}

// summarize reads as much of a run as the filter needs.
func (f Filter) summarize(h home.Home, name string) Row {
	row := Row{ID: name, Partial: true}
	var err error
	if row.State, err = inspect.Unfinished(h, name); err == nil {
		err = row.read(h.RunDir(name), f)
	}
	unborn := row.State == inspect.Running && errors.Is(err, fs.ErrNotExist)
	if err != nil && !unborn {
		row.State, row.Problem = stateOf(err), err
	}
	return row
}

func (row *Row) read(dir string, filter Filter) error {
	file, err := record.Open(dir, "")
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	fold, reader := new(record.Fold), record.NewReader(file)
	if err := fold.FoldFirst(reader); err != nil || fold.Start == nil {
		return err
	}
	start := fold.Start
	row.Assembly, row.Flow, row.StartedAt, row.ContinuedFrom = start.Assembly, start.Flow, start.TS, start.ContinuedFrom
	if !filter.allowsStart(start) {
		return nil
	}
	if ours := start.Seq != 0; ours && info.Size() > maxEndedBytes && !filter.seeksDamage() {
		row.Skimmed = true
		if end := record.Ending(file, info.Size()); end != nil {
			row.end(end)
			row.use(end.Usage, end.Usage.Partial)
			return nil
		}
		if info.Size() > maxUnfinishedBytes {
			if used := record.SoFar(file, info.Size()); used != nil {
				row.use(*used, true)
			}
			return nil
		}
	}
	row.Skimmed = false
	if err := fold.Consume(reader, nil); err != nil {
		return err
	}
	if fold.End != nil {
		row.end(fold.End)
	}
	row.use(inspect.FamilyUsage(dir, "", fold))
	return nil
}

func (row *Row) end(end *record.RunEnd) {
	row.State, row.EndedAt, row.Exit, row.Cause = inspect.Ended, end.TS, &end.Exit, end.Cause
	row.Duration = inspect.Elapsed(row.StartedAt, end.TS)
}

func (row *Row) use(usage record.Usage, partial bool) {
	row.Tokens, row.Cost, row.Partial = &usage.Total, usage.CostUSD, partial
}

func stateOf(err error) inspect.State {
	bad, isBad := errors.AsType[*record.InvalidError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return inspect.NoRecord
	case errors.Is(err, record.ErrUnsafePath), isBad && bad.Damage == record.Malformed && bad.Line == 1:
		return inspect.BadRecord
	case isBad && bad.Damage == record.BadVersion:
		return inspect.BadVersion
	case isBad:
		return inspect.Invalid
	}
	return inspect.Unreadable
}
