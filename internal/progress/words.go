package progress

import (
	"fmt"
	"strings"
	"time"

	"bot/internal/readout"
	"bot/internal/record"
	"bot/internal/text"
)

// mood is how a piece of text should strike the reader.
type mood uint8

const (
	neutral mood = iota
	quiet
	strong
	good
	bad
	busy
	held
)

// span is a piece of a line. A run's own text enters only through say.
type span struct {
	text string
	mood mood
}

type line []span

func say(m mood, format string, args ...any) span {
	return span{text.Inert(fmt.Sprintf(format, args...)), m}
}

// joined puts a separator between facts.
func joined(facts line, separator string) (l line) {
	for i, fact := range facts {
		if i > 0 {
			l = append(l, span{separator, quiet})
		}
		l = append(l, fact)
	}
	return l
}

func (l line) String() string {
	var out strings.Builder
	for _, s := range l {
		out.WriteString(s.text)
	}
	return out.String()
}

// when reads a time that a fold has accepted.
func when(ts string) time.Time {
	t, _ := time.Parse(time.RFC3339, ts)
	return t
}

func label(stage string, repeat int) string {
	if repeat > 0 {
		return fmt.Sprintf("%s #%d", stage, repeat)
	}
	return stage
}

func spending(usage record.Usage) (facts line) {
	if usage.Total > 0 {
		facts = append(facts, say(neutral, "%s tokens", readout.Number(usage.Total)))
	}
	if usage.CostUSD != nil {
		facts = append(facts, say(neutral, "%s", readout.Cost(usage.CostUSD)))
	}
	return facts
}

// counts says where a FANOUT's items stand. The rate-limited are not among the running.
func counts(fanout *record.Fanout, limited int) line {
	facts := line{say(good, "%s done", readout.Number(fanout.Count(record.ItemPassed)))}
	add := func(m mood, n int, word string) {
		if n > 0 {
			facts = append(facts, say(m, "%s %s", readout.Number(n), word))
		}
	}
	add(quiet, fanout.Carried, "of them carried")
	add(bad, fanout.Count(record.ItemFailed), "failed")
	add(busy, fanout.Count(record.ItemRunning)-limited, "running")
	add(held, limited, "rate-limited")
	add(held, fanout.Count(record.ItemInterrupted), "interrupted")
	add(quiet, fanout.Count(record.ItemSkipped), "skipped")
	return facts
}

// heldBy says what a provider answered, since a server that is down is waited for
// as a rate limit is.
func heldBy(t *Tally) line {
	if reason := t.setback(); reason != "" {
		return line{say(held, "%s", text.Prefix(reason, 200))}
	}
	return nil
}

func settled(fanout *record.Fanout) int {
	return len(fanout.Items) - fanout.Count(record.ItemPending) - fanout.Count(record.ItemRunning)
}

// TimeLeft estimates the rest of a FANOUT from its pace so far. It cannot until
// an item has ended in this run, nor while the run starts no more.
func (t *Tally) TimeLeft(fanout *record.Fanout, now time.Time) (left time.Duration, known bool) {
	ended := settled(fanout) - fanout.Carried
	if ended <= 0 || fanout.Done != nil || t.Hold() != "" {
		return 0, false
	}
	halfway := float64(fanout.Count(record.ItemRunning)) / 2 // as the average running item is
	share := (float64(fanout.Count(record.ItemPending)) + halfway) / (float64(ended) + halfway)
	return time.Duration(min(share*float64(now.Sub(when(fanout.Start.TS))-t.Rested()), 1<<62)), true
}

// outlook is the time left, no more exactly than it is known.
func outlook(t *Tally, fanout *record.Fanout, now time.Time) line {
	left, known := t.TimeLeft(fanout, now)
	if !known {
		return nil
	}
	step := time.Second
	if left > time.Minute {
		step = 10 * time.Second
	}
	return line{say(neutral, "about %s left", readout.Duration(max(left.Round(step), step)))}
}

// doing says what an unfinished stage is at.
func doing(t *Tally, stage *record.Stage, now time.Time) line {
	attempt := stage.Attempts[len(stage.Attempts)-1]
	facts := line{say(quiet, "%s", readout.Duration(now.Sub(when(stage.Attempts[0].Start.TS)).Truncate(time.Second)))}
	if len(stage.Attempts) > 1 {
		facts = append(facts, say(held, "attempt %d", len(stage.Attempts)))
	}
	if t.Waiting(stage.Stage) {
		return append(facts, say(held, "rate-limited"))
	}
	if attempt.Turns > 0 {
		facts = append(facts, say(quiet, "turn %d", attempt.Turns+1))
	}
	if calls := len(t.OpenCalls(attempt.Start.At)); calls > 0 {
		facts = append(facts, say(quiet, "%s", readout.Counted(calls, "subflow")))
	}
	return facts
}

// underWay gives the stages and FANOUTs that have begun and not ended.
func underWay(t *Tally) (stages []*record.Stage, fanouts []*record.Fanout) {
	for _, stage := range t.Stages {
		if stage.End == nil && stage.Carried == nil {
			stages = append(stages, stage)
		}
	}
	for _, fanout := range t.Fanouts {
		if fanout.Done == nil {
			fanouts = append(fanouts, fanout)
		}
	}
	return stages, fanouts
}

// totals says how long the run has taken and what it has spent.
func totals(t *Tally, now time.Time) line {
	facts := append(spending(t.Spent()), say(quiet, "%s so far", readout.Duration(now.Sub(when(t.Start.TS)).Truncate(time.Second))))
	return append(facts, holding(t)...)
}

func holding(t *Tally) line {
	if t.Hold() == "" {
		return nil
	}
	return line{say(held, "%s", t.Hold())}
}

// milestone is a stage or FANOUT of the root run that began or ended, or a
// change of course.
type milestone struct {
	at    time.Time
	name  string
	mood  mood // busy if it began, held for a change of course
	facts line
}

func milestoneOf(t *Tally, event record.Event) (m milestone, ok bool) {
	m.at = when(event.Head().TS)
	ended := func(outcome record.Outcome, began string) {
		m.mood, m.facts = good, line{say(quiet, "%s", readout.Duration(m.at.Sub(when(began))))}
		if !outcome.OK() {
			m.mood, m.facts = bad, append(line{say(bad, "%s", outcome.Cause)}, m.facts...)
		}
	}
	switch e := event.(type) {
	case *record.StageStart:
		m.name, m.mood, m.facts = label(e.Stage, e.Repeat), busy, line{say(neutral, "started")}
		if e.Retry > 1 {
			m.facts = line{say(neutral, "attempt %d", e.Retry)}
		}
	case *record.FanoutStart:
		m.name, m.mood, m.facts = e.Stage, busy, line{say(neutral, "started"), say(neutral, "%s", readout.Counted(len(e.Plan), "item"))}
	case *record.StageCarried:
		m.name, m.mood, m.facts = label(e.Stage, e.Repeat), good, line{say(quiet, "carried")}
	case *record.ContainerCarried:
		m.name, m.mood, m.facts = e.Stage, good, line{say(quiet, "carried")}
	case *record.StageEnd:
		stage := t.Stage(e.Stage, e.Repeat)
		ended(e.Outcome, stage.Attempts[0].Start.TS)
		m.name, m.facts = label(e.Stage, e.Repeat), append(m.facts, spending(stage.Usage)...)
	case *record.FanoutDone:
		m.name, m.mood, m.facts = e.Stage, bad, line{say(bad, "%s", e.Cause)}
		if fanout := t.Fanout(e.Stage); fanout != nil {
			ended(e.Outcome, fanout.Start.TS)
			m.facts = append(m.facts, counts(fanout, 0)...)
		}
	case *record.Fallback:
		m.name, m.mood, m.facts = label(e.Stage, e.Repeat), held, line{say(neutral, "%s", readout.Aside(e))}
	case *record.BudgetSpent, *record.Steered:
		m.name, m.mood, m.facts = "run", held, line{say(neutral, "%s", readout.Aside(e))}
	default:
		return m, false
	}
	return m, true
}
