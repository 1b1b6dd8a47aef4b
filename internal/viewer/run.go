// Package viewer is the page that shows a run: served on loopback while it
// follows the run, or written as one file.
package viewer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"bot/internal/failure"
	"bot/internal/inspect"
	"bot/internal/progress"
	"bot/internal/readout"
	"bot/internal/record"
)

// runDocument is one record of the family, as the page draws it. Times are
// epoch milliseconds.
type runDocument struct {
	Run           string          `json:"run"`
	Assembly      string          `json:"assembly"`
	Flow          string          `json:"flow"`
	ContinuedFrom string          `json:"continuedFrom,omitempty"`
	Scripted      bool            `json:"scripted"`
	Live          bool            `json:"live"`
	Hold          string          `json:"hold,omitempty"`
	Start         int64           `json:"start"`
	Until         int64           `json:"until"`
	Ending        *record.Outcome `json:"ending,omitempty"`
	EndedAt       string          `json:"endedAt,omitempty"` // a stage
	Usage         record.Usage    `json:"usage"`
	Partial       bool            `json:"partial"`
	Version       int             `json:"version"` // ask with this to get only the items that changed since

	Request    *file            `json:"request,omitempty"`
	Steps      []step           `json:"steps"`
	Stages     []stageRow       `json:"stages"`
	Containers []containerRow   `json:"containers"`
	Fanouts    []fanoutDocument `json:"fanouts"`
	Calls      []callRow        `json:"calls"`
}

type stageRow struct {
	Stage    string          `json:"stage"`
	Repeat   int             `json:"repeat"`
	Attempts []int64         `json:"attempts"` // when each began
	End      int64           `json:"end,omitempty"`
	Ending   *record.Outcome `json:"ending,omitempty"`
	Carried  bool            `json:"carried"`
	Waiting  bool            `json:"waiting"`
	Usage    record.Usage    `json:"usage"`
}

type containerRow struct {
	Stage  string `json:"stage"`
	Kind   string `json:"kind"`
	Note   string `json:"note"`
	Failed bool   `json:"failed"`
}

type callRow struct {
	Stage  string          `json:"stage"`
	Repeat int             `json:"repeat"`
	Call   int             `json:"call"`
	Flow   string          `json:"flow"`
	Child  string          `json:"child,omitempty"` // relative to this record; empty if it never started
	Ending *record.Outcome `json:"ending,omitempty"`
	Reason string          `json:"reason,omitempty"`
}

// subject is a record that is being looked at.
type subject struct {
	folder
	*progress.Follower
	items map[*record.Fanout]*itemLog
}

func newSubject(f folder) *subject {
	return &subject{folder: f, Follower: progress.Follow(f.runDir, f.child), items: map[*record.Fanout]*itemLog{}}
}

// refresh reads on, and refuses a record that has nothing to show.
func (s *subject) refresh() error {
	if err := s.Poll(); err != nil {
		return err
	}
	if s.Start == nil {
		return failure.NotFound("record-missing", "the record of %s is empty", path.Join(path.Base(s.runDir), s.child))
	}
	return nil
}

func millis(ts string) int64 {
	t, _ := time.Parse(time.RFC3339, ts) // the fold has accepted it
	return t.UnixMilli()
}

// document describes the record, with the items that changed after version since.
func (s *subject) document(alive bool, since int) *runDocument {
	start, now := s.Start, time.Now()
	d := &runDocument{
		Run: start.Run, Assembly: start.Assembly, Flow: start.Flow, ContinuedFrom: start.ContinuedFrom, Scripted: start.ModelSource == "scripted",
		Live: alive && !s.Complete(), Start: millis(start.TS), Until: millis(s.LastTS), Usage: s.Spent(), Partial: true, Version: s.Events,
		Steps: s.steps(), Stages: s.stageRows(), Containers: s.containerRows(), Calls: s.callRows(), Fanouts: []fanoutDocument{},
	}
	if d.Live {
		d.Until, d.Hold = max(d.Until, now.UnixMilli()), s.Hold()
	}
	if s.End != nil {
		d.Ending, d.EndedAt = &s.End.Outcome, s.End.Stage
		d.Usage, d.Partial = inspect.FamilyUsage(s.runDir, s.child, &s.Fold)
	}
	if since == 0 {
		d.Request = s.verified(start.Request.Ref)
	}
	for _, fanout := range s.Fanouts {
		d.Fanouts = append(d.Fanouts, s.fanoutDocument(fanout, d, since))
	}
	return d
}

func (s *subject) stageRows() []stageRow {
	rows := make([]stageRow, len(s.Stages))
	for i, stage := range s.Stages {
		row := stageRow{Stage: stage.Stage, Repeat: stage.Repeat, Attempts: []int64{}, Carried: stage.Carried != nil, Usage: stage.Usage}
		for _, attempt := range stage.Attempts {
			row.Attempts = append(row.Attempts, millis(attempt.Start.TS))
		}
		if stage.End != nil {
			row.End, row.Ending = millis(stage.End.TS), &stage.End.Outcome
		} else {
			row.Waiting = s.Waiting(stage.Stage)
		}
		rows[i] = row
	}
	return rows
}

func (s *subject) containerRows() []containerRow {
	rows := []containerRow{}
	for _, event := range s.Containers {
		switch e := event.(type) {
		case *record.Chose:
			rows = append(rows, containerRow{e.Stage, "choose", "chose " + e.Chose, false})
		case *record.LoopDone:
			rows = append(rows, containerRow{e.Stage, "loop", readout.Counted(e.Repeats, "repeat") + ", ended by " + e.EndedBy, e.EndedBy != "stop" && e.EndedBy != "limit"})
		case *record.ParallelDone:
			failed := slices.ContainsFunc(e.Branches, func(b record.Branch) bool { return b.Cause != record.Success })
			rows = append(rows, containerRow{e.Stage, "parallel", strconv.Itoa(e.Concurrent) + " at once", failed})
		case *record.FanoutDone:
			if s.Fanout(e.Stage) == nil {
				rows = append(rows, containerRow{e.Stage, "fanout", "refused its list", true})
			}
		case *record.ContainerCarried:
			rows = append(rows, containerRow{e.Stage, "", "carried", false})
		}
	}
	return rows
}

func (s *subject) callRows() []callRow {
	rows := []callRow{}
	for _, call := range s.Calls {
		row := callRow{Stage: call.Stage, Repeat: call.Repeat, Call: call.Call, Flow: call.Flow, Child: call.Child, Reason: call.Reason}
		if call.Exit != nil {
			row.Ending = &record.Outcome{Exit: *call.Exit, Cause: call.Cause}
		}
		rows = append(rows, row)
	}
	for _, stage := range s.Stages {
		if stage.End != nil || len(stage.Attempts) == 0 {
			continue
		}
		at := stage.Attempts[len(stage.Attempts)-1].Start.At
		open := s.OpenCalls(at)
		for _, call := range slices.Sorted(maps.Keys(open)) {
			row := callRow{Stage: at.Stage, Repeat: at.Repeat, Call: call, Flow: open[call].Start.Flow, Child: at.ChildDir(call)}
			if end := open[call].End; end != nil {
				row.Ending = &end.Outcome
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// step is a node of the flow's own sequence, reached or not.
type step struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// steps lists the root's flow from the run's copy of the assembly, since a record
// does not say what is still to come. Reading the copy as an assembly would
// also read the workspace and the home, which may be gone.
func (s *subject) steps() []step {
	steps := []step{}
	if s.child != "" || s.Start.Flow == "" {
		return steps
	}
	flow := record.AssemblyDir + "/flows/" + s.Start.Flow
	for _, name := range s.names(flow) {
		if number(name) < 0 {
			continue
		}
		found, inside := step{strings.TrimSuffix(name, ".md"), "stage"}, s.names(flow+"/"+name)
		for _, kind := range []string{"STAGE", "LOOP", "CHOOSE", "PARALLEL", "FANOUT"} {
			if slices.Contains(inside, kind+".md") {
				found = step{name, strings.ToLower(kind)}
			}
		}
		steps = append(steps, found)
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(number(a.Name), number(b.Name)) })
	return steps
}

// number is the place that a step's name gives it, or -1.
func number(name string) int {
	digits, _, _ := strings.Cut(name, "-")
	n, err := strconv.Atoi(digits)
	if err != nil {
		return -1
	}
	return n
}
