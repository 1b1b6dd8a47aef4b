package inspect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bot/internal/record"
)

// maxItemRows bounds the items among an overview's subflow calls.
const maxItemRows = 1000

// Overview is a run at a glance. Durations are in milliseconds.
type Overview struct {
	Run           string  `json:"run"`
	Child         *string `json:"child"`
	State         State   `json:"state"`
	Hold          *string `json:"hold"` // why a live run starts nothing
	Assembly      *string `json:"assembly"`
	AssemblyHash  *string `json:"assemblyHash"`
	Flow          *string `json:"flow"`
	Workdir       *string `json:"workdir"`
	Worker        string  `json:"worker,omitempty"` // of a child that a fleet ran
	Correlation   *string `json:"correlation"`
	ContinuedFrom *string `json:"continuedFrom"`
	ModelSource   *string `json:"modelSource"`
	StartedAt     *string `json:"startedAt"`
	EndedAt       *string `json:"endedAt"`
	Duration      *int64  `json:"duration"` // so far, if it has not ended
	Ending
	TerminalStage *Place       `json:"terminalStage"`
	Tokens        int64        `json:"tokens"`
	TokensStatus  string       `json:"tokensStatus"`
	Cost          *float64     `json:"cost"`
	Stages        []StageRow   `json:"stages"`
	Fanouts       []FanoutRow  `json:"fanouts"`
	Subflows      []SubflowRow `json:"subflows"`
	OmittedItems  int          `json:"subflowsOmitted"`
	Directory     string       `json:"directory"`
	Scratch       []string     `json:"scratch"`
	Ignored       string       `json:"ignored,omitempty"` // holds what git ignored in its worktrees

	ItemsCommand  string `json:"-"`
	ResumeCommand string `json:"-"`
}

// Ending is an outcome, or nulls if there is none yet.
type Ending struct {
	Exit   *int          `json:"exit"`
	Cause  *record.Cause `json:"cause"`
	Reason *string       `json:"reason"`
}

func endingOf(outcome record.Outcome) Ending {
	ending := Ending{Cause: Optional(outcome.Cause), Reason: Optional(outcome.Reason)}
	if outcome.Cause != "" {
		ending.Exit = new(outcome.Exit)
	}
	return ending
}

// StageRow is one attempt of a stage, or work that a resume carried over.
type StageRow struct {
	Place
	State string `json:"state"` // ended, sent-back, running, interrupted or carried
	Ending
	StartedAt    string   `json:"startedAt"`
	Duration     *int64   `json:"duration"`
	Turns        int      `json:"turns"`
	Tokens       int64    `json:"tokens"`
	Cost         *float64 `json:"cost"`
	FailedChecks []string `json:"failedChecks"`
	CarriedFrom  *string  `json:"carriedFrom"`
	Scratch      *string  `json:"scratch"`
}

// SubflowRow is one child run: an agent's call, or a FANOUT's item.
type SubflowRow struct {
	Place
	Call    int     `json:"call"`
	Flow    string  `json:"flow"`
	Item    *string `json:"item"`
	Started bool    `json:"started"`
	Unended bool    `json:"-"` // it is running, or was when the run died
	Ending
	Child *string `json:"child"`
}

// Overview sums the run up.
func (r *Run) Overview() *Overview {
	usage, partial := r.usage()
	o := &Overview{
		Run: r.Name, Child: Optional(r.Child), State: r.State(), Directory: filepath.Join(r.Dir(), r.Child),
		Tokens: usage.Total, TokensStatus: TokensStatus(partial), Cost: usage.CostUSD,
		Stages: r.stageRows(), Fanouts: r.fanoutRows(), Scratch: []string{},
		ItemsCommand: r.command("items"), ResumeCommand: ResumeCommand(r.home, r.Name),
	}
	if start := r.Start; start != nil {
		o.Assembly, o.AssemblyHash, o.Flow = Optional(start.Assembly), Optional(start.AssemblyHash), Optional(start.Flow)
		o.Workdir, o.Correlation, o.ContinuedFrom = Optional(start.Workdir), Optional(start.Correlation), Optional(start.ContinuedFrom)
		o.Worker = start.Worker
		o.ModelSource, o.StartedAt, o.Duration = Optional(start.ModelSource), &start.TS, Elapsed(start.TS, r.now())
	}
	if r.State() == Running {
		o.Hold = Optional(r.Hold())
	}
	if end := r.End; end != nil {
		o.EndedAt, o.Ending = &end.TS, endingOf(end.Outcome)
		if end.Stage != "" {
			o.TerminalStage = new(placeOf(end.At))
		}
	}
	o.Subflows, o.OmittedItems = r.subflowRows()
	if dir, err := r.home.Scratch(r.Name); err == nil && o.Worker == "" && isDir(dir) {
		o.Scratch = append(o.Scratch, dir)
	}
	if dir := r.home.Ignored(r.Name); isDir(dir) {
		o.Ignored = dir
	}
	return o
}

// now is the time up to which unfinished work has run.
func (r *Run) now() string {
	if r.State() == Running {
		return record.Stamp(time.Now())
	}
	return r.LastTS
}

// underway is the state of work that has no ending.
func (r *Run) underway() string {
	if r.State() == Running {
		return "running"
	}
	return "interrupted"
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func (r *Run) stageRows() []StageRow {
	rows := []StageRow{}
	carried := func(at record.At, ts, from string) {
		rows = append(rows, StageRow{
			Place: placeOf(at), State: "carried", Ending: endingOf(record.Outcome{Cause: record.Success}),
			StartedAt: ts, FailedChecks: []string{}, CarriedFrom: &from,
		})
	}
	for _, ending := range r.Containers {
		if e, ok := ending.(*record.ContainerCarried); ok {
			carried(e.At, e.TS, e.From)
		}
	}
	for _, stage := range r.Stages {
		if e := stage.Carried; e != nil {
			carried(e.At, e.TS, e.From)
		}
		for i := range stage.Attempts {
			rows = append(rows, r.attemptRow(stage, i))
		}
	}
	slices.SortStableFunc(rows, func(a, b StageRow) int {
		if a.CarriedFrom != nil && b.CarriedFrom != nil { // one millisecond may hold them all
			return strings.Compare(a.Stage, b.Stage)
		}
		return strings.Compare(a.StartedAt, b.StartedAt)
	})
	return rows
}

func (r *Run) attemptRow(stage *record.Stage, i int) StageRow {
	attempt := stage.Attempts[i]
	start, until := attempt.Start, r.now()
	row := StageRow{
		Place: placeOf(start.At), State: r.underway(), StartedAt: start.TS,
		Turns: attempt.Turns, Tokens: attempt.Usage.Total, Cost: attempt.Usage.CostUSD, FailedChecks: []string{},
	}
	switch {
	case i+1 < len(stage.Attempts):
		row.State, until = "sent-back", stage.Attempts[i+1].Start.TS
	case stage.End != nil:
		row.State, row.Ending, until = "ended", endingOf(stage.End.Outcome), stage.End.TS
	}
	row.Duration = Elapsed(start.TS, until)
	for _, check := range attempt.Checks {
		if check.Exit == nil || *check.Exit != 0 {
			row.FailedChecks = append(row.FailedChecks, check.Check)
		}
	}
	// A record cannot be used to probe paths that are not its run's.
	if slots := start.Slots; slots != nil {
		if dir := filepath.Dir(slots.Input); strings.Contains(dir, r.Name) && isDir(dir) {
			row.Scratch = &dir
		}
	}
	return row
}

func (r *Run) subflowRows() (rows []SubflowRow, omitted int) {
	rows = []SubflowRow{}
	for _, call := range r.Calls {
		rows = append(rows, SubflowRow{
			Place: placeOf(call.At), Call: call.Call, Flow: call.Flow, Started: call.Started, Child: Optional(call.Child),
			Ending: Ending{call.Exit, Optional(call.Cause), Optional(call.Reason)},
		})
	}
	rows = append(rows, r.unrecordedRows()...)
	room := maxItemRows
	for _, fanout := range r.Fanouts {
		shown := min(len(fanout.Items), room)
		room, omitted = room-shown, omitted+len(fanout.Items)-shown
		for i := range shown {
			item := r.itemRow(fanout, &fanout.Items[i])
			rows = append(rows, SubflowRow{
				Place: placeOf(fanout.Start.At), Call: item.Call, Flow: fanout.Start.Subflow, Item: &item.Item,
				Started: item.Child != nil, Unended: fanout.Items[i].State == record.ItemRunning, Ending: item.Ending, Child: item.Child,
			})
		}
	}
	return rows, omitted
}

// unrecordedRows asks the calls that r's record lacks for their own word.
func (r *Run) unrecordedRows() (rows []SubflowRow) {
	calls, _ := r.UnrecordedCalls(r.Dir(), r.Child) // what cannot be listed cannot be read
	for _, call := range calls {
		child, _ := r.load(call.Dir())
		if child.Start == nil {
			continue
		}
		row := SubflowRow{Place: placeOf(call.At), Call: call.Call, Flow: child.Start.Flow, Started: true, Unended: child.End == nil, Child: new(call.Dir())}
		if child.End != nil {
			row.Ending = endingOf(child.End.Outcome)
		}
		rows = append(rows, row)
	}
	return rows
}
