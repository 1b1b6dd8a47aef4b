// Package budget says when a run has spent what its operator allowed.
package budget

import (
	"fmt"
	"time"

	"bot/internal/record"
)

// Limits are a run's allowances. Zero is no limit.
type Limits struct {
	Cost, DailyCost float64 // US dollars
	Tokens          int64
	Deadline        time.Duration
}

// NeedsPrices reports that the limits cannot be kept with a model whose price is unknown.
func (l Limits) NeedsPrices() bool { return l.Cost > 0 || l.DailyCost > 0 }

// NeedsUsage reports that the limits cannot be kept unless every turn is counted.
func (l Limits) NeedsUsage() bool { return l.Tokens > 0 || l.NeedsPrices() }

// Spent is what has been used.
type Spent struct {
	record.Usage         // by the run's whole family
	Today        float64 // by all of the home's runs
	Elapsed      time.Duration
}

// Reached names the flag of the first limit that spent has reached, and words
// it. Both are empty if there is none.
func (l Limits) Reached(spent Spent) (flag, reason string) {
	const sumError = 1e-9 // ten times $0.10 must reach $1
	switch {
	case l.Cost > 0 && spent.Cost()+sumError >= l.Cost:
		return "max-cost", fmt.Sprintf("the budget --max-cost %g is spent: by then the run had cost $%.4f", l.Cost, spent.Cost())
	case l.Tokens > 0 && spent.Total >= l.Tokens:
		return "max-tokens", fmt.Sprintf("the budget --max-tokens %d is spent: by then the run had used %d", l.Tokens, spent.Total)
	case l.DailyCost > 0 && spent.Today+sumError >= l.DailyCost:
		return "max-daily-cost", fmt.Sprintf("the budget --max-daily-cost %g is spent: by then this home's runs had cost $%.4f since midnight UTC", l.DailyCost, spent.Today)
	case l.Deadline > 0 && spent.Elapsed >= l.Deadline:
		return "deadline", fmt.Sprintf("the budget --deadline %s is spent", l.Deadline)
	}
	return "", ""
}
