package progress

import (
	"strings"

	"bot/internal/inspect"
	"bot/internal/readout"
	"bot/internal/record"
	"bot/internal/text"
)

const (
	summaryReasons = 3
	reasonBytes    = 160
)

// summary is the last word on a run that has ended or died. separator goes
// between the facts of a line.
func summary(t *Tally, separator string) (lines []line) {
	if t.Start == nil {
		return nil
	}
	took := readout.Duration(when(t.LastTS).Sub(when(t.Start.TS)))
	verdict := say(bad, "Stopped without an ending after %s", took)
	switch {
	case t.End == nil:
	case t.End.OK():
		verdict = say(good, "Succeeded in %s", took)
	case t.End.Cause == record.Signalled:
		verdict = say(held, "Interrupted after %s", took)
	default:
		verdict = say(bad, "Ended after %s: %s", took, t.End.Cause)
	}
	lines = append(lines, joined(append(line{verdict}, spending(t.Spent())...), separator))
	for _, fanout := range t.Fanouts {
		if fanout.Done == nil {
			lines = append(lines, line{say(neutral, "  %s had %s of %s done", fanout.Start.Stage,
				readout.Number(fanout.Count(record.ItemPassed)), readout.Counted(len(fanout.Items), "item"))})
		}
		lines = append(lines, reasons(fanout)...)
	}
	if t.viewCommand != "" {
		lines = append(lines, line{say(quiet, "See it all: %s", t.viewCommand)})
	}
	return lines
}

func reasons(fanout *record.Fanout) (lines []line) {
	groups, _ := inspect.GroupFailures(fanout)
	rest := fanout.Count(record.ItemFailed)
	for _, group := range groups[:min(len(groups), summaryReasons)] {
		rest -= group.Count
		reason := text.Clip(strings.Join(strings.Fields(group.Reason), " "), reasonBytes)
		lines = append(lines, line{say(bad, "  %s %s", readout.Number(group.Count), group.Cause), say(neutral, ": %s", reason)})
	}
	if rest > 0 {
		lines = append(lines, line{say(quiet, "  and %s for other reasons", readout.Number(rest))})
	}
	return lines
}
