package audit

import (
	"os"
	"path/filepath"
	"slices"
)

// checkRecords has every record be valid, or a prefix of one if a SIGKILL cut it,
// in this run or in the one that it was carried from.
func checkRecords(a *audit) {
	for _, r := range a.all {
		mayBeCut := a.killed() && a.root.end() == nil || r.carried
		switch {
		case r.broken != nil:
			a.violated("%s cannot be read: %v", r.name, r.broken)
		case !mayBeCut && (r.torn || r.end() == nil):
			a.violated("%s is unfinished", r.name)
		}
		g := grammar{audit: a, record: r, attempts: map[string]int{}, ended: map[string]bool{}, awaited: map[string]int{}}
		for i, e := range r.events {
			g.frame(i, e)
			g.take(e)
		}
	}
}

// grammar follows one record from its first event to its last.
type grammar struct {
	*audit
	record   *record
	attempts map[string]int  // the open attempt of each stage
	ended    map[string]bool // stages and containers
	awaited  map[string]int  // starts that have had no end
	rows     int             // of the open FANOUT
}

func (g *grammar) wrong(e *event, what string) { g.violated("%s: %v %s", g.record.name, e, what) }

func (g *grammar) frame(i int, e *event) {
	switch {
	case e.TS.IsZero() || e.Event == "":
		g.wrong(e, "lacks its time or its name")
	case (i == 0) != (e.Event == "run_start"):
		g.wrong(e, "is out of place, as run_start comes first and once")
	case i == 0 && e.Record != 1:
		g.wrong(e, "is not of version 1")
	case e.Event == "run_end" && i != len(g.record.events)-1:
		g.wrong(e, "is not last")
	case e.Event == "signal" && e != g.record.first("signal"):
		g.wrong(e, "is a second signal")
	}
	if e.Capture != "" {
		if _, err := os.Stat(filepath.Join(g.record.dir, e.Capture)); err != nil {
			g.wrong(e, "names a capture that is missing")
		}
	}
}

func (g *grammar) take(e *event) {
	switch at := e.occurrence(); e.Event {
	case "stage_start":
		if g.ended[at] || e.Retry != g.attempts[at]+1 {
			g.wrong(e, "is not the next attempt")
		}
		g.attempts[at] = e.Retry
	case "prompt", "provider_start", "turn", "provider_retry", "tool_call", "gate_start", "check", "hook", "chose", "unreconciled":
		g.within(e)
	case "stage_end":
		g.within(e)
		delete(g.attempts, at)
		fallthrough
	case "loop_done", "parallel_done", "fanout_done":
		if g.ended[at] {
			g.wrong(e, "is a second ending")
		}
		g.ended[at] = true
	case "subflow_call":
		g.call(e)
	case "run_end":
		g.close(e)
	}
	g.pair(e)
}

func (g *grammar) within(e *event) {
	if open := g.attempts[e.occurrence()]; open == 0 || open != e.Retry {
		g.wrong(e, "is outside its attempt")
	}
}

// pair counts what starts against what ends.
func (g *grammar) pair(e *event) {
	count := func(what string, n int) { g.awaited[what+" of "+e.occurrence()] += n }
	switch {
	case e.Event == "provider_start":
		count("model call", 1)
	case e.Event == "turn":
		count("model call", -1)
	case e.Event == "gate_start":
		count("gate", 1)
	case e.Event == "check" && e.Check == "gate":
		count("gate", -1)
	case e.Event == "item_start":
		count("item", 1)
	case e.Event == "item_done" && e.CarriedFrom == "":
		count("item", -1)
	case e.Event == "fanout_start":
		g.rows = 0
		count("row or ending", len(e.Plan)+1)
	case e.Via == "fanout", e.Event == "fanout_done" && g.rows > 0:
		count("row or ending", -1)
	}
}

func (g *grammar) call(e *event) {
	if e.Via != "fanout" {
		g.within(e)
	} else if g.rows++; e.Call != g.rows {
		g.wrong(e, "is out of id order")
	}
	if e.Started != true {
		return
	}
	dir := filepath.Join(g.record.dir, e.Child)
	i := slices.IndexFunc(g.all, func(r *record) bool { return r.dir == dir })
	switch {
	case i < 0:
		g.wrong(e, "names a child that has no record")
	case e.CarriedFrom != "":
		if !g.isSealed(g.all[i]) {
			g.wrong(e, "carries an item that did not finish")
		}
	case g.record.conflicted(e):
	case g.all[i].end() == nil || g.all[i].end().Cause != e.Cause:
		g.wrong(e, "does not agree with the record of its child")
	}
}

func (g *grammar) close(end *event) {
	for at := range g.attempts {
		g.wrong(end, "leaves the stage "+at+" open")
	}
	abandoned := g.record.first("unreconciled") != nil
	for what, n := range g.awaited {
		if n < 0 || n > 0 && !abandoned {
			g.wrong(end, "leaves unpaired a "+what)
		}
	}
}

func checkSeq(a *audit) {
	for _, r := range a.all {
		for i, e := range r.events {
			if e.Seq != i+1 {
				a.violated("%s: line %d is %v", r.name, i+1, e)
				break
			}
		}
	}
}
