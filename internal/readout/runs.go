package readout

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"bot/internal/inspect"
	"bot/internal/prune"
	"bot/internal/record"
	"bot/internal/runindex"
	"bot/internal/search"
	"bot/internal/text"
)

// RunColumns are the fields that a person sees unless they choose. The id says
// when a run started, and a + after the tokens that they are partial.
func RunColumns() []string {
	return []string{"id", "state", "cause", "duration", "tokens", "cost", "flow", "assembly"}
}

// Runs writes a table of runs.
func Runs(w io.Writer, rows []runindex.Row, fields []string) {
	headings := make([]string, len(fields))
	for i, field := range fields {
		headings[i] = strings.ToUpper(field)
		if field == "duration" || field == "tokens" || field == "cost" {
			headings[i] += ">"
		}
	}
	table := NewTable(headings...)
	for i := range rows {
		cells := make([]string, len(fields))
		for j, field := range fields {
			cells[j] = runCell(&rows[i], field)
		}
		table.Row(cells...)
	}
	table.Print(w)
	if slices.Contains(fields, "state") && slices.ContainsFunc(rows, func(row runindex.Row) bool { return row.Skimmed }) {
		fmt.Fprintln(w, "* Only the ends of this large record were read; `bot run list --state invalid` reads every line.")
	}
}

func runCell(row *runindex.Row, field string) string {
	switch {
	case field == "duration" && row.State == inspect.Running:
		return duration(inspect.Elapsed(row.StartedAt, record.Stamp(time.Now())))
	case field == "duration":
		return duration(row.Duration)
	case field == "state" && row.Skimmed:
		return string(row.State) + "*"
	case field == "cost":
		return Cost(row.Cost)
	case field == "cause":
		return string(row.Cause)
	case field == "exit":
		return integer(row.Exit)
	case field == "tokens" && row.Tokens == nil:
		return ""
	case field == "tokens" && row.Partial:
		return Number(*row.Tokens) + "+"
	case field == "tokens":
		return Number(*row.Tokens)
	}
	value := row.Field(field)
	if optional, ok := value.(*string); ok {
		return inspect.Value(optional)
	}
	return fmt.Sprint(value)
}

// Matches writes the matches of a search under their runs and files.
func Matches(w io.Writer, matches []search.Match) {
	var last search.Match
	for i, match := range matches {
		if match.Run != last.Run || match.File != last.File {
			if i > 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintln(w, text.Inert(match.Run+"  "+match.File))
		}
		fmt.Fprintf(w, "%6d  %s\n", match.Line, clip(joined("  ", inspect.Value(match.Stage), match.Excerpt), maxCell))
		last = match
	}
}

// Pruned writes what a prune removed, or would.
func Pruned(w io.Writer, plan *prune.Plan, applied bool) {
	if len(plan.Runs) > 0 {
		Runs(w, plan.Runs, []string{"id", "state", "cause", "flow", "assembly"})
		fmt.Fprintln(w)
	}
	for _, kept := range plan.Kept {
		fmt.Fprintln(w, text.Inert("Keeping "+kept.Run+": "+kept.Reason+"."))
	}
	some := func(n int, noun string) string {
		if n == 0 {
			return ""
		}
		return Counted(n, noun)
	}
	what := joined(", ", some(len(plan.Runs), "run"), some(len(plan.Scratch), "scratch folder"), some(len(plan.Handles), "stale $TMP link"), some(len(plan.Sockets), "stale socket"))
	switch {
	case what == "":
		fmt.Fprintln(w, "Nothing to remove.")
	case applied:
		fmt.Fprintf(w, "Removed %s.\n", what)
	default:
		fmt.Fprintf(w, "Would remove %s. Add --yes to do it.\n", what)
	}
}
