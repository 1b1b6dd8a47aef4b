package progress

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"bot/internal/readout"
	"bot/internal/record"
)

const (
	eraseBelow = "\r\x1b[J"
	// With wrapping off, a line of wide characters still takes one row.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"

	widestBar = 48
)

// glyphs are the pictures that a terminal is trusted to draw.
type glyphs struct {
	passed, failed, separator, cut string
	spinner                        []string
	done, lost, running, pending   string // of a bar
}

func glyphsFor(unicode bool) glyphs {
	if unicode {
		return glyphs{"✓", "✗", " · ", "…", strings.Split("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", ""), "█", "▓", "▒", "░"}
	}
	return glyphs{"+", "x", ", ", "~", strings.Split(`|/-\`, ""), "#", "x", "=", "."}
}

// window is a terminal at one moment.
type window struct {
	columns, rows int
	foreground    bool
}

// terminal prints what has ended once, and redraws what is under way beneath
// it. The cursor rests above the redrawn part, so that a resize, a key press
// or a suspension never makes it erase anything of the user's.
type terminal struct {
	glyphs
	colour bool
	window func() window
	drawn  string
}

func (d *terminal) update(t *Tally, news []milestone, now time.Time) string {
	w := d.window()
	if !w.foreground || t.Start == nil { // the screen is the shell's
		d.drawn = ""
		return d.history(news)
	}
	lines := d.live(t, w.columns-1, now)
	if room := max(w.rows-2, 1); len(lines) > room {
		lines = append(lines[:room-1], lines[len(lines)-1])
	}
	rows := make([]string, len(lines))
	for i, l := range lines {
		rows[i] = d.paint(d.fit(l, w.columns-1))
	}
	frame := fmt.Sprintf("%s\r\n%s%s\r\x1b[%dA", wrapOff, strings.Join(rows, "\r\n"), wrapOn, len(rows))
	history := d.history(news)
	if history == "" && frame == d.drawn {
		return ""
	}
	d.drawn = frame
	return eraseBelow + history + frame
}

func (d *terminal) finish(t *Tally, news []milestone) string {
	out := d.history(news)
	if d.drawn != "" && d.window().foreground {
		out = eraseBelow + out
	}
	for _, l := range summary(t, d.separator) {
		out += d.paint(l) + "\n"
	}
	return out
}

func (d *terminal) history(news []milestone) string {
	var out strings.Builder
	for _, m := range news {
		if m.mood == busy {
			continue // the redrawn part names it
		}
		mark := map[mood]string{good: d.passed, bad: d.failed, held: "!"}[m.mood]
		out.WriteString(d.paint(append(line{{mark, m.mood}, say(neutral, " %s  ", m.name)}, joined(m.facts, d.separator)...)) + "\n")
	}
	return out.String()
}

func (d *terminal) live(t *Tally, width int, now time.Time) (lines []line) {
	spinner := span{d.spinner[now.UnixMilli()/frameInterval.Milliseconds()%int64(len(d.spinner))], busy}
	stages, fanouts := underWay(t)
	for _, stage := range stages {
		name := line{spinner, say(strong, " %s  ", label(stage.Stage, stage.Repeat))}
		lines = append(lines, d.flow(name, doing(t, stage, now), width)...)
	}
	for _, fanout := range fanouts {
		limited := len(t.Limited(fanout))
		name := line{spinner, say(strong, " %s  ", fanout.Start.Stage)}
		count := line{say(neutral, "%s/%s", readout.Number(settled(fanout)), readout.Number(len(fanout.Items)))}
		lines = append(lines, d.flow(name, append(count, outlook(t, fanout, now)...), width)...)
		percent := say(neutral, " %d%%", settled(fanout)*100/max(len(fanout.Items), 1))
		lines = append(lines, append(append(line{indent()}, d.bar(fanout, limited, min(width-7, widestBar))...), percent))
		lines = append(lines, d.flow(line{indent()}, counts(fanout, limited), width)...)
	}
	return append(lines, d.flow(line{indent()}, append(totals(t, now), heldBy(t)...), width)...)
}

func indent() span { return span{text: "  "} }

// flow sets facts after a lead, on as many lines as a narrow window needs.
func (d *terminal) flow(lead, facts line, width int) (lines []line) {
	current, gap := lead, ""
	for _, fact := range facts {
		if current.width()+utf8.RuneCountInString(gap+fact.text) > width && current.width() > len(indent().text) {
			lines, current, gap = append(lines, current), line{indent()}, ""
		}
		current, gap = append(current, span{gap, quiet}, fact), d.separator
	}
	return append(lines, current)
}

// bar gives each state its share of the cells, and any failure at least one.
func (d *terminal) bar(fanout *record.Fanout, limited, cells int) (bar line) {
	passed, failed := fanout.Count(record.ItemPassed), fanout.Count(record.ItemFailed)
	parts := []struct {
		span
		items int
	}{
		{span{d.lost, bad}, failed},
		{span{d.done, good}, passed},
		{span{d.running, busy}, fanout.Count(record.ItemRunning) - limited},
		{span{d.running, held}, limited},
	}
	items, used := 0, 0
	for _, part := range parts {
		items += part.items
		if end := min(max(items*cells/max(len(fanout.Items), 1), min(failed, 1)), cells); end > used {
			bar, used = append(bar, span{strings.Repeat(part.text, end-used), part.mood}), end
		}
	}
	return append(bar, span{strings.Repeat(d.pending, max(cells-used, 0)), quiet})
}

func (l line) width() int { return utf8.RuneCountInString(l.String()) }

// fit cuts a line to a width.
func (d *terminal) fit(l line, width int) (fitted line) {
	if l.width() <= width {
		return l
	}
	room := max(width-1, 0)
	for _, s := range l {
		runes := []rune(s.text)
		kept := min(len(runes), room)
		fitted, room = append(fitted, span{string(runes[:kept]), s.mood}), room-kept
	}
	return append(fitted, span{d.cut, quiet})
}

func (d *terminal) paint(l line) string {
	if !d.colour {
		return l.String()
	}
	codes := [...]string{quiet: "2", strong: "1", good: "32", bad: "31", busy: "36", held: "33"}
	var out strings.Builder
	for _, s := range l {
		if s.mood == neutral || s.text == "" {
			out.WriteString(s.text)
		} else {
			out.WriteString("\x1b[" + codes[s.mood] + "m" + s.text + "\x1b[0m")
		}
	}
	return out.String()
}
