package readout

import (
	"strings"
	"testing"

	"bot/internal/record"
)

func TestAnEventReadsAsWords(t *testing.T) {
	at := record.At{Stage: "01-work", Retry: 1}
	for want, event := range map[string]record.Event{
		"budget_spent the budget --deadline 1h is spent": &record.BudgetSpent{Budget: "deadline", Reason: "the budget --deadline 1h is spent"},
		"steered paused":                                                                   &record.Steered{Action: "pause"},
		"steered a note for every agent: hurry":                                            &record.Steered{Action: "tell", Text: "hurry"},
		`note_given 01-work the agent was told: \x1b[2J`:                                   &record.NoteGiven{At: at, Text: "\x1b[2J\n"},
		"fallback 01-work fell back from p/a to q/b: it is down":                           &record.Fallback{At: at, FromProvider: "p", FromModel: "a", Provider: "q", Model: "b", Reason: "it is down"},
		"item_done 01-work i1 carried from donor":                                          &record.ItemDone{At: at, Item: "i1", CarriedFrom: "donor"},
		"compaction 01-work summarized the conversation from about 90,000 tokens to 4,000": &record.Compaction{At: at, Method: "summary", TokensBefore: 90000, TokensAfter: 4000},
	} {
		var out strings.Builder
		if err := Event(&out, record.Line{Event: event}); err != nil || strings.Join(strings.Fields(out.String()), " ") != want {
			t.Errorf("got %q and %v, want %q", &out, err, want)
		}
	}
}
