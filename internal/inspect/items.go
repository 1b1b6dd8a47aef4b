package inspect

import (
	"iter"
	"slices"

	"bot/internal/cursor"
	"bot/internal/failure"
	"bot/internal/record"
)

// ItemStates lists the states of an item by name.
func ItemStates() []string {
	var names []string
	for state := record.ItemPending; state <= record.ItemSkipped; state++ {
		names = append(names, state.String())
	}
	return names
}

// ItemRow is one item of a FANOUT.
type ItemRow struct {
	Stage string `json:"stage"`
	Item  string `json:"item"`
	Call  int    `json:"call"`
	State string `json:"state"`
	Ending
	Duration    *int64   `json:"duration"` // milliseconds
	Tokens      int64    `json:"tokens"`
	Cost        *float64 `json:"cost"`
	Child       *string  `json:"child"`
	CarriedFrom *string  `json:"carriedFrom"`
}

// FanoutRow is a FANOUT as a whole.
type FanoutRow struct {
	Stage   string `json:"stage"`
	Subflow string `json:"subflow"`
	State   string `json:"state"` // ended, running or interrupted
	Ending
	StartedAt string         `json:"startedAt"`
	Duration  *int64         `json:"duration"`
	Items     int            `json:"items"`
	Counts    map[string]int `json:"counts"` // by the name of a state
	Carried   int            `json:"carried"`
	Tokens    int64          `json:"tokens"`
	Cost      *float64       `json:"cost"`
}

// ItemQuery selects items. Its zero value selects them all.
type ItemQuery struct {
	Stage  string
	States []string
	Limit  int
	After  string
}

// ItemPage is a page of items, with what is known of them all.
type ItemPage struct {
	Run      string         `json:"run"`
	Child    *string        `json:"child"`
	State    State          `json:"state"`
	Fanouts  []FanoutRow    `json:"fanouts"`
	Failures []FailureGroup `json:"failures"`
	// FailuresOmitted counts the failed items in no group that is shown.
	FailuresOmitted int       `json:"failuresOmitted"`
	Outputs         *Export   `json:"outputs,omitempty"`
	Items           []ItemRow `json:"items"`

	Matched int    `json:"-"`
	Next    string `json:"-"`
}

// Items answers a query. A run with no FANOUT is a failure.
func (r *Run) Items(query ItemQuery) (*ItemPage, error) {
	fanouts, err := r.selectFanouts(query.Stage)
	if err != nil {
		return nil, err
	}
	// The cursor counts all items, not matches, which change while a run is live.
	listing := r.listing("items " + query.Stage)
	passed, err := cursor.Decode[uint32](listing, query.After)
	if err != nil {
		return nil, err
	}
	page := &ItemPage{Run: r.Name, Child: Optional(r.Child), State: r.State(), Items: []ItemRow{}}
	for _, fanout := range fanouts {
		page.Fanouts = append(page.Fanouts, r.fanoutRow(fanout))
	}
	page.Failures, page.FailuresOmitted = GroupFailures(fanouts...)
	if query.Limit == 0 && len(query.States) == 0 {
		page.Items = slices.Grow(page.Items, len(fanouts[0].Items))
	}
	place := 0
	for fanout, item := range itemsOf(fanouts) {
		place++
		if len(query.States) > 0 && !slices.Contains(query.States, r.itemState(item).String()) {
			continue
		}
		page.Matched++
		switch {
		case place <= int(passed):
		case query.Limit == 0 || len(page.Items) < query.Limit:
			page.Items = append(page.Items, r.itemRow(fanout, item))
		case page.Next == "":
			page.Next = cursor.Encode(listing, place-1)
		}
	}
	return page, nil
}

// FanoutNames lists the FANOUTs that accepted their lists.
func (r *Run) FanoutNames() []string {
	names := make([]string, len(r.Fanouts))
	for i, fanout := range r.Fanouts {
		names[i] = fanout.Start.Stage
	}
	return names
}

func (r *Run) selectFanouts(stage string) ([]*record.Fanout, error) {
	switch {
	case len(r.Fanouts) == 0:
		return nil, failure.NotFound("selection-empty", "%s has started no FANOUT, so it has no items; `bot run show` lists its stages", r.Title())
	case stage == "":
		return r.Fanouts, nil
	case r.Fanout(stage) == nil:
		return nil, failure.NotFound("stage-missing", "%s has no FANOUT %q; %s", r.Title(), stage, offer("its FANOUTs are", stage, r.FanoutNames()))
	}
	return []*record.Fanout{r.Fanout(stage)}, nil
}

func itemsOf(fanouts []*record.Fanout) iter.Seq2[*record.Fanout, *record.Item] {
	return func(yield func(*record.Fanout, *record.Item) bool) {
		for _, fanout := range fanouts {
			for i := range fanout.Items {
				if !yield(fanout, &fanout.Items[i]) {
					return
				}
			}
		}
	}
}

// itemState allows for a dead run, in which nothing runs or will.
func (r *Run) itemState(item *record.Item) record.ItemState {
	switch dead := r.State() != Running; {
	case dead && item.State == record.ItemRunning:
		return record.ItemInterrupted
	case dead && item.State == record.ItemPending:
		return record.ItemSkipped
	}
	return item.State
}

func (r *Run) itemRow(fanout *record.Fanout, item *record.Item) ItemRow {
	state, used := r.itemState(item), r.itemUsage(fanout, item)
	row := ItemRow{
		Stage: fanout.Start.Stage, Item: item.Item, Call: item.Call, State: state.String(), Ending: endingOf(item.Outcome),
		Tokens: used.Total, Cost: used.CostUSD, CarriedFrom: Optional(item.CarriedFrom),
	}
	switch {
	case state == record.ItemRunning:
		row.Duration = Elapsed(item.StartedAt, r.now())
	case item.StartedAt != "" && item.Cause != "":
		row.Duration = new(item.Duration)
	}
	if item.HasRun() {
		row.Child = new(fanout.Dir(item))
	}
	return row
}

func (r *Run) fanoutRows() []FanoutRow {
	rows := []FanoutRow{}
	for _, fanout := range r.Fanouts {
		rows = append(rows, r.fanoutRow(fanout))
	}
	for _, ending := range r.Containers {
		if done, ok := ending.(*record.FanoutDone); ok && r.Fanout(done.Stage) == nil { // it refused its list
			rows = append(rows, r.fanoutRow(&record.Fanout{Start: &record.FanoutStart{Header: done.Header, At: done.At}, Done: done}))
		}
	}
	return rows
}

func (r *Run) fanoutRow(fanout *record.Fanout) FanoutRow {
	start, until := fanout.Start, r.now()
	row := FanoutRow{
		Stage: start.Stage, Subflow: start.Subflow, State: r.underway(), StartedAt: start.TS,
		Items: len(fanout.Items), Counts: map[string]int{}, Carried: fanout.Carried,
	}
	if done := fanout.Done; done != nil {
		row.State, row.Ending, until = "ended", endingOf(done.Outcome), done.TS
	}
	row.Duration = Elapsed(start.TS, until)
	for _, state := range ItemStates() {
		row.Counts[state] = 0
	}
	var used record.Usage
	for i := range fanout.Items {
		item := &fanout.Items[i]
		row.Counts[r.itemState(item).String()]++
		if item.CarriedFrom == "" {
			used = used.Plus(r.itemUsage(fanout, item))
		}
	}
	row.Tokens, row.Cost = used.Total, used.CostUSD
	return row
}
