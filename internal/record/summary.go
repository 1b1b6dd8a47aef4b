package record

// Summary is what a record says so far. It keeps the events that it was folded
// from, and changes none of them.
type Summary struct {
	Start  *RunStart // nil for an empty record
	End    *RunEnd   // nil while the record is incomplete
	Signal *Signal
	Saved  *WorktreeSaved // the latest
	Events int
	LastTS string

	Stages     []*Stage       // each repeat of each stage, in the order they began
	Containers []Event        // *Chose, *LoopDone, *ParallelDone, *FanoutDone and *ContainerCarried, in order
	Fanouts    []*Fanout      // in the order they began
	Calls      []*SubflowCall // agents' calls; a FANOUT's are in its items
	Drift      []*HashDrift
	Own        Usage // of this record's turns, without its children's

	itemUsage  Usage
	unanswered int  // model calls that have no turn
	unsummed   bool // work whose usage this record does not hold
	abandoned  bool
}

// Stage is one repeat of one stage, or of a chooser.
type Stage struct {
	Stage    string
	Repeat   int
	Attempts []*Attempt    // none if it was carried
	End      *StageEnd     // nil if it was carried or has not ended
	Carried  *StageCarried // nil unless a resume took it over
	Usage    Usage

	calls int // model calls that have no turn
}

// Attempt is one try at a stage.
type Attempt struct {
	Start     *StageStart
	Checks    []*Check
	Hooks     []*Hook
	Decisions []*ToolCall
	Asides    []Event // *Compaction, *Fallback and *NoteGiven, in order
	Turns     int
	Retries   int // of model calls
	Usage     Usage
}

// Sealed returns the output that the stage handed on, or nil if it has not
// succeeded with a sealed and judged one.
func (s *Stage) Sealed() *Ref {
	if s.Carried != nil {
		return &s.Carried.Output
	}
	if end := s.End; end != nil && end.OK() && end.Sealed != nil && *end.Sealed && end.Judged != nil && *end.Judged {
		return end.Output
	}
	return nil
}

// Complete reports whether the record has its ending.
func (s *Summary) Complete() bool { return s.End != nil }

// Unsettled reports whether the record is unfinished or has a model call whose
// use is unknown.
func (s *Summary) Unsettled() bool { return s.End == nil || s.unanswered > 0 || s.abandoned }

// Usage is what the run and all beneath it used. It is partial, a lower bound,
// when the record is unfinished, a model call has no turn, or the total is in
// children's records, as another runtime leaves it.
func (s *Summary) Usage() (total Usage, partial bool) {
	partial = s.Unsettled()
	if s.End != nil && s.End.Usage != (Usage{}) {
		return s.End.Usage, partial || s.End.Usage.Partial
	}
	// Our own run_end, known by its seq, has the total even when that is zero.
	return s.Own.Plus(s.itemUsage), partial || s.unsummed && s.End.Seq == 0
}

// Fanout is a FANOUT that accepted its list.
type Fanout struct {
	Start *FanoutStart
	Done  *FanoutDone // nil until it ends
	Items []Item      // in the plan's order: call n is Items[n-1]
	// Carried counts the items that a resume took over. They are also ItemPassed.
	Carried int

	counts [itemStates]int
}

// Count is the number of items in a state.
func (f *Fanout) Count(state ItemState) int { return f.counts[state] }

// Item is one item of a FANOUT.
type Item struct {
	*PlannedItem
	State ItemState
	Outcome
	StartedAt    string // as in a record; empty if there was no item_start
	Duration     int64  // milliseconds
	Tokens       int64
	Cost         *float64
	Output       *Ref // known once its subflow_call is written
	CarriedFrom  string
	AssemblyHash string // that a carried item ran under
	Conflicted   bool   // it passed, and then could not be merged

	reported bool // its subflow_call was seen
}

// HasRun reports whether the item has a run directory.
func (i *Item) HasRun() bool { return i.State != ItemPending && i.State != ItemSkipped }

// Dir is the run directory of one of f's items, relative to the record's.
func (f *Fanout) Dir(item *Item) string { return f.Start.ChildDir(item.Call) }

// ItemState is how far an item got.
type ItemState uint8

// The states of an item. In the record of a dead run, ItemRunning is an item
// that the death cut short.
const (
	ItemPending ItemState = iota
	ItemRunning
	ItemPassed
	ItemFailed
	ItemInterrupted // by a signal, or abandoned with no ending
	ItemSkipped     // the FANOUT ended without starting it
	itemStates
)

func (s ItemState) String() string {
	return [...]string{"pending", "running", "done", "failed", "interrupted", "skipped"}[s]
}
