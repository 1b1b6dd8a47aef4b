package actors

import (
	"fmt"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"bot/internal/budget"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

// treasurer stands in front of the journal. It sees every turn before the next
// permit is asked for, and drains the run ahead of the first that a budget forbids.
type treasurer struct {
	supervision.Life
	journal, governor *actor.PID
	rootDir           string
	limits            budget.Limits
	daybook           budget.Daybook

	began   time.Time
	spent   budget.Spent
	drained bool

	unentered float64           // cost not yet in the daybook
	waiting   []messages.Append // for the daybook to be up to date
	busy      bool
}

func (t *treasurer) Start() {
	t.began = time.Now().Round(0) // a deadline counts time asleep too
	if t.limits.Deadline > 0 {
		// For sessions that are waiting on a provider, and so ask for no permit.
		t.Sleep(t.limits.Deadline, func(error) { t.enforce() })
	}
}

func (t *treasurer) Handle(message any) {
	if elsewhere, ok := message.(messages.Spent); ok {
		t.count(elsewhere.Usage)
		t.updateDaybook()
		return
	}
	m, ok := message.(messages.Append)
	if !ok {
		t.Send(t.journal, message)
		return
	}
	for _, fact := range m.Facts {
		if turn, ok := fact.(*record.Turn); ok {
			t.count(turn.Usage)
		}
	}
	last := m.Run == t.rootDir && slices.ContainsFunc(m.Facts, func(e record.Event) bool { return e.Kind() == "run_end" })
	if last && (t.busy || t.unentered > 0) || m.Purpose == messages.Spending && t.limits.DailyCost > 0 {
		t.waiting = append(t.waiting, m)
	} else {
		t.pass(m)
	}
	t.updateDaybook()
}

func (t *treasurer) count(usage record.Usage) {
	t.spent.Usage = t.spent.Plus(usage)
	t.unentered += usage.Cost()
}

func (t *treasurer) pass(m messages.Append) {
	if m.Purpose == messages.Spending {
		t.enforce()
	}
	t.Send(t.journal, m)
}

func (t *treasurer) enforce() {
	t.spent.Elapsed = time.Since(t.began)
	if flag, reason := t.limits.Reached(t.spent); flag != "" && !t.drained {
		t.Send(t.journal, messages.Append{Run: t.rootDir, Facts: []record.Event{&record.BudgetSpent{Budget: flag, Reason: reason, Usage: t.spent.Usage}}})
		ending := messages.Failed(record.Exhausted, reason)
		ending.Budget = flag
		t.drain(ending)
	}
}

func (t *treasurer) drain(ending messages.Ending) {
	t.drained = true
	t.Send(t.journal, messages.Drain{Ending: ending.ForTheRun()})
	t.Send(t.governor, messages.Drain{Ending: ending.ForTheRun()})
}

// updateDaybook enters this run's cost, for any run's daily budget, and learns
// the home's total for its own.
func (t *treasurer) updateDaybook() {
	if t.busy || t.unentered == 0 && len(t.waiting) == 0 {
		return
	}
	cost, waiting := t.unentered, t.waiting
	t.unentered, t.waiting, t.busy = 0, nil, true
	supervision.Files(t, func() (float64, error) {
		if cost > 0 {
			if err := t.daybook.Add(time.Now(), cost); err != nil {
				return 0, err
			}
		}
		if t.limits.DailyCost == 0 {
			return 0, nil
		}
		return t.daybook.Today(time.Now())
	}, func(today float64, err error) {
		t.busy, t.spent.Today = false, today+t.unentered
		if err != nil && t.limits.DailyCost > 0 {
			t.drain(messages.Faulted(fmt.Errorf("the day's cost cannot be kept: %w", err)))
		}
		for _, m := range waiting {
			t.pass(m)
		}
		t.updateDaybook()
	})
}
