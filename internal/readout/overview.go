package readout

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"bot/internal/inspect"
	"bot/internal/record"
	"bot/internal/text"
)

// maxItemRows is how many items an overview lists before it leaves them all to
// `bot run items`.
const maxItemRows = 20

// Overview writes a run at a glance.
func Overview(w io.Writer, o *inspect.Overview) {
	facts(o).Print(w)
	if reason := inspect.Value(o.Reason); reason != "" {
		fmt.Fprintln(w, "\nReason")
		indented(w, "  ", reason)
	}
	if len(o.Stages)+len(o.Fanouts) > 0 {
		fmt.Fprintln(w)
		stages(o).Print(w)
	}
	calls, items := o.Subflows, 0
	for _, fanout := range o.Fanouts {
		items += fanout.Items
	}
	if items > maxItemRows {
		calls = slices.DeleteFunc(slices.Clone(calls), func(call inspect.SubflowRow) bool { return call.Item != nil })
	}
	if len(calls) > 0 {
		fmt.Fprintln(w)
		subflows(calls, o.State).Print(w)
	}
	if items > maxItemRows {
		fmt.Fprintf(w, "\n`%s` lists the %s.\n", text.Inert(o.ItemsCommand), Counted(items, "item"))
	}
	if o.State == inspect.Crashed {
		fmt.Fprintf(w, "\nThe run's process is gone. `%s` continues it.\n", text.Inert(o.ResumeCommand))
	}
}

func facts(o *inspect.Overview) *Table {
	state, tokens := joined(": ", string(o.State), inspect.Value(o.Hold)), Number(o.Tokens)
	if o.Cause != nil {
		state += fmt.Sprintf(": %s (exit %d)", *o.Cause, *o.Exit)
	}
	if o.TerminalStage != nil {
		state += " at " + stageName(*o.TerminalStage)
	}
	if o.TokensStatus != inspect.TokensStatus(false) {
		tokens += " or more"
	}
	table := NewTable()
	table.Fact("Run", o.Run)
	table.Fact("Child", inspect.Value(o.Child))
	table.Fact("State", state)
	table.Fact("Assembly", inspect.Value(o.Assembly))
	table.Fact("Flow", inspect.Value(o.Flow))
	table.Fact("Resumes", inspect.Value(o.ContinuedFrom))
	table.Fact("Correlation", inspect.Value(o.Correlation))
	table.Fact("Started", inspect.Value(o.StartedAt))
	table.Fact("Duration", duration(o.Duration))
	table.Fact("Tokens", tokens)
	table.Fact("Cost", Cost(o.Cost))
	table.Fact("Model", inspect.Value(o.ModelSource))
	table.Fact("Worker", o.Worker)
	table.Fact("Workspace", inspect.Value(o.Workdir))
	table.Fact("Directory", o.Directory)
	table.Fact("Git-ignored", o.Ignored)
	for _, dir := range o.Scratch {
		table.Fact("Scratch", dir)
	}
	return table
}

// stages sets each FANOUT among the attempts, where it began.
func stages(o *inspect.Overview) *Table {
	table := NewTable("STAGE", "TRY>", "RESULT", "TIME>", "TOKENS>", "COST>", "NOTE")
	fanouts := o.Fanouts
	addFanouts := func(before func(inspect.FanoutRow) bool) {
		for ; len(fanouts) > 0 && before(fanouts[0]); fanouts = fanouts[1:] {
			f := fanouts[0]
			table.Row(f.Stage, "1", result(f.State, f.Ending), duration(f.Duration), positive(f.Tokens), Cost(f.Cost), tally(f))
		}
	}
	for _, row := range o.Stages {
		addFanouts(func(f inspect.FanoutRow) bool {
			return cmp.Or(strings.Compare(f.StartedAt, row.StartedAt), strings.Compare(f.Stage, row.Stage)) < 0
		})
		table.Row(stageName(row.Place), positive(row.Retry), result(row.State, row.Ending), duration(row.Duration),
			positive(row.Tokens), Cost(row.Cost), stageNote(row))
	}
	addFanouts(func(inspect.FanoutRow) bool { return true })
	return table
}

func result(state string, ending inspect.Ending) string {
	if state == "ended" {
		return string(inspect.Value(ending.Cause))
	}
	return state
}

func stageNote(row inspect.StageRow) string {
	switch {
	case row.CarriedFrom != nil:
		return "from " + *row.CarriedFrom
	case row.Reason != nil:
		return brief(*row.Reason)
	case len(row.FailedChecks) > 0:
		return "failed: " + strings.Join(row.FailedChecks, ", ")
	case row.Turns > 0:
		return Counted(row.Turns, "turn")
	}
	return ""
}

// tally counts a FANOUT's items: "4 items: 3 done, 1 failed".
func tally(f inspect.FanoutRow) string {
	var parts []string
	for _, state := range []record.ItemState{record.ItemPassed, record.ItemFailed, record.ItemRunning, record.ItemPending, record.ItemInterrupted, record.ItemSkipped} {
		if count := f.Counts[state.String()]; count > 0 {
			parts = append(parts, Number(count)+" "+state.String())
		}
	}
	if f.Carried > 0 && len(parts) > 0 {
		parts[0] += " (" + Number(f.Carried) + " carried)"
	}
	return joined(": ", Counted(f.Items, "item"), strings.Join(parts, ", "))
}

func subflows(calls []inspect.SubflowRow, state inspect.State) *Table {
	table := NewTable("CALLER", "CALL>", "SUBFLOW", "ITEM", "RESULT", "CHILD")
	for _, call := range calls {
		outcome := string(inspect.Value(call.Cause))
		switch {
		case !call.Started:
			outcome = "not started"
		case call.Unended && state == inspect.Running:
			outcome = "running"
		case call.Unended:
			outcome = "interrupted"
		}
		table.Row(stageName(call.Place), strconv.Itoa(call.Call), call.Flow, inspect.Value(call.Item), outcome, inspect.Value(call.Child))
	}
	return table
}
