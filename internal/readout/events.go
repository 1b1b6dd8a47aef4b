package readout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"bot/internal/inspect"
	"bot/internal/record"
)

// Event writes one event on one line.
func Event(w io.Writer, line record.Line) error {
	event, where := line.Event, ""
	if at := record.Where(event); at.Stage != "" {
		where = stageName(inspect.Place{Stage: at.Stage, Repeat: inspect.Optional(at.Repeat)})
		if at.Retry > 1 {
			where += fmt.Sprintf(" (try %d)", at.Retry)
		}
	}
	what := describeWork(event) + describeFlow(event) + describeAside(event)
	if what == "" {
		what = ownFields(line.Raw, where != "")
	}
	what = joined("  ", where, strings.TrimSpace(what))
	row := fmt.Sprintf("%s  %-14s  %s", event.Head().TS, clip(event.Kind(), 64), clip(what, maxCell))
	_, err := fmt.Fprintln(w, strings.TrimRight(row, " "))
	return err
}

func describeWork(event record.Event) string {
	switch e := event.(type) {
	case *record.StageStart:
		return Counted(len(e.Received), "input")
	case *record.Prompt:
		return Counted(len(e.Prompt), "source")
	case *record.ProviderStart:
		return e.Provider + "/" + e.Model
	case *record.Turn:
		return joined(", ", Number(e.Total)+" tokens", Cost(e.CostUSD), e.Stop)
	case *record.ProviderRetry:
		return joined(": ", fmt.Sprintf("retry %d in %s", e.Attempt, duration(&e.DelayMS)), e.Reason)
	case *record.ToolCall:
		return joined(": ", joined(" ", e.Tool, positive(e.Item), e.Decision), e.Reason, e.Evidence)
	case *record.GateStart:
		return e.File
	case *record.Check:
		return joined(" ", e.Check, e.File, exited(e.Exit))
	case *record.Hook:
		return e.Hook + " " + exited(e.Exit)
	case *record.StageEnd:
		return outcome(e.Outcome)
	case *record.TmpTeardown:
		return e.Reason
	case *record.HashDrift:
		return e.File + " changed"
	}
	return ""
}

func describeFlow(event record.Event) string {
	switch e := event.(type) {
	case *record.RunStart:
		return joined("/", e.Assembly, e.Flow)
	case *record.RunEnd:
		return outcome(e.Outcome)
	case *record.Signal:
		return e.Name
	case *record.StageCarried:
		return "from " + e.From
	case *record.ContainerCarried:
		return "from " + e.From
	case *record.SubflowCall:
		if !e.Started && e.CarriedFrom == "" {
			return joined(" ", e.Flow, e.Item, "not started", e.Reason)
		}
		return joined(" ", e.Flow, e.Item, joined(": ", string(e.Cause), e.Reason))
	case *record.Chose:
		return joined(": ", e.Chose, e.Reason)
	case *record.LoopDone:
		return joined(": ", Counted(e.Repeats, "repeat")+", ended by "+e.EndedBy, e.Reason)
	case *record.ParallelDone:
		return fmt.Sprintf("%d of %d at once", e.Concurrent, len(e.Branches))
	case *record.FanoutStart:
		return fmt.Sprintf("%s of %s, %d at once", Counted(len(e.Plan), "item"), e.Subflow, e.Width)
	case *record.ItemStart:
		return e.Item
	case *record.ItemDone:
		if e.CarriedFrom != "" {
			return e.Item + " carried from " + e.CarriedFrom
		}
		return e.Item + " " + outcome(e.Outcome)
	case *record.ItemConflict:
		return e.Item + " " + outcome(e.Outcome)
	case *record.FanoutDone:
		return outcome(e.Outcome)
	}
	return ""
}

// Aside words, in one short line, an event that changed the course of the work.
func Aside(event record.Event) string { return brief(describeAside(event)) }

func describeAside(event record.Event) string {
	switch e := event.(type) {
	case *record.BudgetSpent:
		return e.Reason
	case *record.Steered:
		done := map[string]string{"pause": "paused", "unpause": "unpaused", "stop": "told to stop", "tell": "a note for " + cmp.Or(e.Target, "every agent")}
		return joined(": ", cmp.Or(done[e.Action], e.Action), e.Text)
	case *record.NoteGiven:
		return "the agent was told: " + e.Text
	case *record.Compaction:
		how := "shortened"
		if e.Method == "summary" {
			how = "summarized"
		}
		return fmt.Sprintf("%s the conversation from about %s tokens to %s", how, Number(e.TokensBefore), Number(e.TokensAfter))
	case *record.Fallback:
		return joined(": ", fmt.Sprintf("fell back from %s/%s to %s/%s", e.FromProvider, e.FromModel, e.Provider, e.Model), e.Reason)
	case *record.Unreconciled:
		return "abandoned work that would not stop; what it used is unknown"
	case *record.FleetWait:
		return cmp.Or(e.Reason, "no longer waiting")
	case *record.FleetLoss:
		return joined(", ", Number(e.Usage.Total)+" tokens", Cost(e.Usage.CostUSD)) + " went on work that no record holds"
	}
	return ""
}

func outcome(o record.Outcome) string { return joined(": ", string(o.Cause), o.Reason) }

func exited(exit *int) string {
	if exit == nil {
		return "killed"
	}
	return "exit " + integer(exit)
}

// ownFields is an event without what its line already says.
func ownFields(raw []byte, placed bool) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(raw, &fields) // the reader has seen that it is an object
	said := []string{"ts", "event", "seq", "usage_so_far"}
	if placed {
		said = append(said, "stage", "repeat", "retry")
	}
	for _, name := range said {
		delete(fields, name)
	}
	rest, _ := json.Marshal(fields) // all of it was just decoded
	return string(rest)
}
