package viewer

import (
	"math"
	"time"

	"bot/internal/inspect"
	"bot/internal/record"
	"bot/internal/text"
)

// fanoutDocument is a FANOUT. Its items are columns, which at 100,000 items are
// a third of the size of rows.
type fanoutDocument struct {
	Stage   string          `json:"stage"`
	Subflow string          `json:"subflow"`
	Dir     string          `json:"dir"` // holds the items' directories, by call
	Width   int             `json:"width"`
	Total   int             `json:"total"`
	Carried int             `json:"carried"`
	Start   int64           `json:"start"`
	End     int64           `json:"end,omitempty"`
	Ending  *record.Outcome `json:"ending,omitempty"`
	Left    int64           `json:"left,omitempty"`

	IDs       []string       `json:"ids,omitempty"` // sent once
	Changed   itemColumns    `json:"changed"`
	Limited   []int          `json:"limited,omitempty"`
	Failures  []failureGroup `json:"failures,omitempty"`
	Ungrouped int            `json:"ungrouped"` // failed items with rarer reasons
}

type itemColumns struct {
	Call     []int   `json:"call,omitempty"`
	State    []int   `json:"state,omitempty"` // as record.ItemState counts
	Start    []int64 `json:"start,omitempty"` // after the FANOUT's; -1 if it has none
	Duration []int64 `json:"duration,omitempty"`
	Tokens   []int64 `json:"tokens,omitempty"`
	Cost     []int64 `json:"cost,omitempty"` // billionths of a dollar; -1 if unknown
}

type failureGroup struct {
	Cause  record.Cause `json:"cause"`
	Reason string       `json:"reason"`
	Calls  []int        `json:"calls"`
}

// itemLog knows the version at which each item was first seen in its state, so
// that following a run costs what changed.
type itemLog struct {
	planned  int
	states   []record.ItemState
	versions []int

	failed   int // when failures was made
	failures []failureGroup
}

func (s *subject) itemLog(fanout *record.Fanout) *itemLog {
	log := s.items[fanout]
	if log == nil {
		log = &itemLog{planned: s.Events, states: make([]record.ItemState, len(fanout.Items)), versions: make([]int, len(fanout.Items))}
		s.items[fanout] = log
	}
	for i := range fanout.Items {
		if state := fanout.Items[i].State; state != log.states[i] {
			log.states[i], log.versions[i] = state, s.Events
		}
	}
	if failed := fanout.Count(record.ItemFailed); failed != log.failed {
		log.failed, log.failures = failed, nil
		groups, _ := inspect.GroupFailures(fanout)
		for _, group := range groups {
			log.failures = append(log.failures, failureGroup{group.Cause, text.Prefix(group.Reason, record.MaxReason), callsOf(group.Members)})
		}
	}
	return log
}

func (s *subject) fanoutDocument(fanout *record.Fanout, run *runDocument, since int) fanoutDocument {
	start, log := fanout.Start, s.itemLog(fanout)
	d := fanoutDocument{
		Stage: start.Stage, Subflow: start.Subflow, Dir: start.CallsDir(), Width: start.Width,
		Total: len(fanout.Items), Carried: fanout.Carried, Start: millis(start.TS),
	}
	if fanout.Done != nil {
		d.End, d.Ending = millis(fanout.Done.TS), &fanout.Done.Outcome
	}
	if run.Live {
		left, _ := s.TimeLeft(fanout, time.UnixMilli(run.Until))
		d.Left, d.Limited = left.Milliseconds(), callsOf(s.Limited(fanout))
	}
	for i := range fanout.Items {
		if log.planned > since {
			d.IDs = append(d.IDs, fanout.Items[i].Item)
		}
		if log.versions[i] > since {
			d.Changed.add(&fanout.Items[i], d.Start)
		}
	}
	d.Failures, d.Ungrouped = log.failures, log.failed
	for _, group := range d.Failures {
		d.Ungrouped -= len(group.Calls)
	}
	return d
}

func (c *itemColumns) add(item *record.Item, origin int64) {
	start, cost := int64(-1), int64(-1)
	if item.StartedAt != "" {
		start = max(millis(item.StartedAt)-origin, 0)
	}
	if item.Cost != nil {
		cost = int64(math.Round(*item.Cost * 1e9))
	}
	c.Call, c.State, c.Start = append(c.Call, item.Call), append(c.State, int(item.State)), append(c.Start, start)
	c.Duration, c.Tokens, c.Cost = append(c.Duration, item.Duration), append(c.Tokens, item.Tokens), append(c.Cost, cost)
}

func callsOf(items []*record.Item) []int {
	calls := make([]int, len(items))
	for i, item := range items {
		calls[i] = item.Call
	}
	return calls
}
