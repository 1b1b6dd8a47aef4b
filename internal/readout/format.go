// Package readout words what is known of runs for a person. All text from a run
// passes through it inert.
package readout

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"bot/internal/inspect"
	"bot/internal/text"
)

const maxCell = 480

// clip makes s inert and at most limit bytes.
func clip(s string, limit int) string {
	const more = "…"
	if s = text.Inert(text.Prefix(s, limit+utf8.UTFMax)); len(s) > limit {
		return text.Prefix(s, limit-len(more)) + more
	}
	return s
}

// brief is s on one line, short enough for the end of a row.
func brief(s string) string { return clip(strings.Join(strings.Fields(s), " "), 120) }

// indented writes many lines of someone's text, set in so that none can pass
// for a line of ours.
func indented(w io.Writer, indent, s string) {
	for line := range strings.Lines(strings.TrimRight(s, "\r\n")) {
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		fmt.Fprintln(w, strings.TrimRight(indent+text.Inert(line), " "))
	}
}

// Number groups thousands: 1,234,567.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Counted is a number and its noun: "1 run", "2 runs".
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Duration spells a span to about three figures.
func Duration(d time.Duration) string {
	switch ms, seconds := d.Milliseconds(), int64(d/time.Second); {
	case ms <= 0:
		return "0s"
	case ms < 1000:
		return fmt.Sprintf("%dms", ms)
	case seconds < 60:
		return fmt.Sprintf("%gs", float64(ms/100)/10)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds%3600/60)
	}
}

// duration is Duration for milliseconds that may be unknown.
func duration(ms *int64) string {
	if ms == nil {
		return ""
	}
	return Duration(time.Duration(*ms) * time.Millisecond)
}

// Cost spells US dollars, or is empty if they are unknown.
func Cost(usd *float64) string {
	switch {
	case usd == nil:
		return ""
	case *usd > 0 && *usd < 0.0001:
		return "<$0.0001"
	case *usd > 0 && *usd < 1:
		return fmt.Sprintf("$%.4f", *usd)
	}
	return fmt.Sprintf("$%.2f", *usd)
}

// positive leaves a count of zero out.
func positive[N int | int64](n N) string {
	if n == 0 {
		return ""
	}
	return Number(n)
}

func integer(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

// stageName adds the repeat of a stage inside a LOOP.
func stageName(place inspect.Place) string {
	if place.Repeat == nil {
		return place.Stage
	}
	return fmt.Sprintf("%s (repeat %d)", place.Stage, *place.Repeat)
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
