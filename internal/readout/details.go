package readout

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"bot/internal/inspect"
	"bot/internal/text"
)

// Items writes how each FANOUT stands, its failures by reason, and a page of items.
func Items(w io.Writer, page *inspect.ItemPage) {
	for _, f := range page.Fanouts {
		tokens := ""
		if f.Tokens > 0 {
			tokens = Number(f.Tokens) + " tokens"
		}
		fmt.Fprintln(w, joined("  ", clip(f.Stage, maxCell), tally(f), "("+joined(", ", clip(result(f.State, f.Ending), maxCell), duration(f.Duration), tokens, Cost(f.Cost))+")"))
	}
	if len(page.Failures) > 0 {
		fmt.Fprintln(w)
		table := NewTable("FAILED>", "CAUSE", "SUCH AS", "REASON")
		for _, group := range page.Failures {
			table.Row(Number(group.Count), string(group.Cause), strings.Join(group.Examples, ", "), brief(group.Reason))
		}
		if page.FailuresOmitted > 0 {
			table.Row(Number(page.FailuresOmitted), "", "", "other reasons")
		}
		table.Print(w)
	}
	if len(page.Items) > 0 {
		fmt.Fprintln(w)
		itemTable(page).Print(w)
	} else if page.Matched == 0 {
		fmt.Fprintln(w, "\nNo item matches.")
	}
	if export := page.Outputs; export != nil {
		fmt.Fprintf(w, "\nCopied %s to %s.\n", Counted(export.Copied, "verified output"), text.Inert(export.Directory))
	}
}

func itemTable(page *inspect.ItemPage) *Table {
	first := 1 // one FANOUT needs no column for its name
	if len(page.Fanouts) > 1 {
		first = 0
	}
	table := NewTable([]string{"STAGE", "ITEM", "STATE", "CAUSE", "TIME>", "TOKENS>", "COST>", "REASON"}[first:]...)
	for _, item := range page.Items {
		reason := brief(inspect.Value(item.Reason))
		if item.CarriedFrom != nil {
			reason = "carried from " + *item.CarriedFrom
		}
		table.Row([]string{
			item.Stage, item.Item, item.State, string(inspect.Value(item.Cause)),
			duration(item.Duration), positive(item.Tokens), Cost(item.Cost), reason,
		}[first:]...)
	}
	return table
}

// Recordings writes the results of a check.
func Recordings(w io.Writer, recordings []inspect.Recording) {
	table := NewTable("STAGE", "TRY>", "EXIT>", "FILE", "CAPTURE")
	for _, r := range recordings {
		exit := "killed"
		if r.Exit != nil {
			exit = integer(r.Exit)
		}
		table.Row(stageName(r.Place), strconv.Itoa(r.Retry), exit, inspect.Value(r.ExecutableFile), r.Capture)
	}
	table.Print(w)
}

// Marks writes checklist marks.
func Marks(w io.Writer, marks []inspect.Mark) {
	table := NewTable("STAGE", "TRY>", "ITEM>", "DECISION", "EVIDENCE", "REASON")
	for _, m := range marks {
		table.Row(stageName(m.Place), strconv.Itoa(m.Retry), strconv.Itoa(m.Item), m.Decision, inspect.Value(m.Evidence), inspect.Value(m.Reason))
	}
	table.Print(w)
}
