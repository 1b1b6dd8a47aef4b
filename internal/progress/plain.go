package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bot/internal/readout"
	"bot/internal/text"
)

// plainInterval is the longest that a log goes without a line.
const plainInterval = 10 * time.Second

// plain writes whole lines and no control codes, for a log or a dumb terminal.
type plain struct {
	spoke time.Time
}

func (p *plain) update(t *Tally, news []milestone, now time.Time) string {
	var out strings.Builder
	p.tell(&out, t, news)
	if p.spoke.IsZero() || now.Sub(p.spoke) < plainInterval {
		return out.String()
	}
	stages, fanouts := underWay(t)
	overall := slices.Concat(spending(t.Spent()), holding(t), heldBy(t))
	for _, stage := range stages {
		p.write(&out, t, now, label(stage.Stage, stage.Repeat), slices.Concat(line{say(busy, "running")}, doing(t, stage, now), overall))
	}
	for _, fanout := range fanouts {
		facts := line{say(neutral, "%s/%s", readout.Number(settled(fanout)), readout.Number(len(fanout.Items)))}
		p.write(&out, t, now, fanout.Start.Stage, slices.Concat(facts, counts(fanout, len(t.Limited(fanout))), overall, outlook(t, fanout, now)))
	}
	return out.String()
}

func (p *plain) finish(t *Tally, news []milestone) string {
	var out strings.Builder
	p.tell(&out, t, news)
	for _, l := range summary(t, ", ") {
		out.WriteString(l.String() + "\n")
	}
	return out.String()
}

func (p *plain) tell(out *strings.Builder, t *Tally, news []milestone) {
	for _, m := range news {
		if m.mood == good {
			m.facts = append(line{say(good, "passed")}, m.facts...)
		}
		p.write(out, t, m.at, m.name, m.facts)
	}
}

func (p *plain) write(out *strings.Builder, t *Tally, at time.Time, name string, facts line) {
	seconds := int64(max(at.Sub(when(t.Start.TS)), 0).Seconds())
	fmt.Fprintf(out, "[%02d:%02d:%02d] %s: %s\n", seconds/3600, seconds/60%60, seconds%60, text.Inert(name), joined(facts, ", "))
	p.spoke = at
}
