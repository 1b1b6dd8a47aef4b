package budget

import (
	"testing"
	"time"

	"bot/internal/record"
)

func TestEachLimitIsReachedAtItsValue(t *testing.T) {
	limits := Limits{Cost: 1, Tokens: 100, DailyCost: 5, Deadline: time.Hour}
	var dimes record.Usage
	for range 10 {
		dimes = dimes.Plus(record.Usage{CostUSD: new(0.1)})
	}
	for want, spent := range map[string]Spent{
		"":               {Usage: record.Usage{Tokens: record.Tokens{Total: 99}, CostUSD: new(0.99)}, Today: 4.99, Elapsed: time.Hour - 1},
		"max-cost":       {Usage: dimes},
		"max-tokens":     {Usage: record.Usage{Tokens: record.Tokens{Total: 100}}},
		"max-daily-cost": {Today: 5},
		"deadline":       {Elapsed: time.Hour},
	} {
		if got, _ := limits.Reached(spent); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got, _ := (Limits{}).Reached(spent); got != "" {
			t.Errorf("no limits reached %q", got)
		}
	}
}

func TestDaybookIsSharedAndTurnsAtMidnight(t *testing.T) {
	dir, evening := t.TempDir()+"/spend", time.Date(2027, 1, 2, 23, 59, 0, 0, time.UTC)
	mine, other := Daybook{Dir: dir}, Daybook{Dir: dir}
	for _, step := range []struct {
		at         time.Time
		cost, want float64
	}{{evening, 0.25, 0.25}, {evening, 0.5, 0.75}, {evening.Add(time.Minute), 2, 2}} {
		if err := other.Add(step.at, step.cost); err != nil {
			t.Fatal(err)
		}
		if got, err := mine.Today(step.at); got != step.want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, step.want)
		}
	}
}
