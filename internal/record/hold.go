package record

import (
	"cmp"
	"time"
)

// holds is what keeps a live run from starting more work.
type holds struct {
	stopping string
	fleet    string        // what its items wait for
	paused   time.Time     // zero unless it is paused
	rested   time.Duration // in pauses since the latest FANOUT began
}

func (h *holds) note(event Event) {
	switch e := event.(type) {
	case *Signal:
		h.stopping = "stopping on " + e.Name
	case *BudgetSpent:
		h.stopping = "stopping at --" + e.Budget
	case *FleetWait:
		h.fleet = e.Reason
	case *Steered:
		h.steer(e)
	case *FanoutStart:
		h.rested = 0
	}
}

func (h *holds) steer(e *Steered) {
	at, _ := time.Parse(time.RFC3339, e.TS) // the fold has accepted it
	switch {
	case e.Action == "stop":
		h.stopping = "stopping"
	case e.Action == "pause":
		h.paused = at
	case e.Action == "unpause" && !h.paused.IsZero():
		h.rested, h.paused = h.rested+at.Sub(h.paused), time.Time{}
	}
}

// Hold says why the run is starting nothing, or is empty.
func (h *holds) Hold() string {
	if h.stopping == "" && !h.paused.IsZero() {
		return "paused"
	}
	return cmp.Or(h.stopping, h.fleet)
}

// Rested is the time spent in pauses that have ended since the latest FANOUT began.
func (h *holds) Rested() time.Duration { return h.rested }
