package actors

import (
	"testing"

	"bot/internal/record"
	"bot/messages"
)

func TestARunsTotalSaysIfAChildsCallHasNoTurn(t *testing.T) {
	a, b := record.At{Stage: "a"}, record.At{Stage: "b"}
	for name, test := range map[string]struct {
		events  []record.Event
		partial bool
	}{
		"answered":        {[]record.Event{&record.ProviderStart{At: a}, &record.ProviderStart{At: b}, &record.Turn{At: b}, &record.Turn{At: a}}, false},
		"unanswered":      {[]record.Event{&record.ProviderStart{At: a}}, true},
		"another's turns": {[]record.Event{&record.ProviderStart{At: a}, &record.ProviderStart{At: b}, &record.Turn{At: b}, &record.Turn{At: b}}, true},
		"abandoned":       {[]record.Event{&record.Unreconciled{At: a}}, true},
	} {
		j, end := &journal{rootDir: "root"}, new(record.RunEnd)
		j.Start()
		j.append(messages.Append{Run: "root", Facts: []record.Event{new(record.RunStart)}})
		j.append(messages.Append{Run: "child", Parent: "root", Facts: append([]record.Event{new(record.RunStart)}, test.events...)})
		j.enter("child", new(record.RunEnd))
		j.enter("root", end)
		if _, partial := (&record.Summary{End: end}).Usage(); partial != test.partial {
			t.Errorf("%s: partial is %v", name, partial)
		}
	}
}

func TestARunningTotalIsNeverFarBehind(t *testing.T) {
	j := &journal{rootDir: "root"}
	j.Start()
	j.append(messages.Append{Run: "root", Facts: []record.Event{new(record.RunStart)}})
	for turns, last := int64(1), int64(0); turns < 500; turns++ {
		if turns == 250 {
			j.enter("root", new(record.FanoutStart))
		}
		turn := &record.Turn{Usage: record.Usage{Tokens: record.Tokens{Total: 1}}}
		if j.enter("root", turn); turn.SoFar != nil {
			last = turn.SoFar.Total
		}
		if last > turns || turns-last >= record.SoFarEvery || turns == 250 && last != turns {
			t.Fatalf("after %d turns the record says %d", turns, last)
		}
	}
}
