package inspect

import (
	"slices"
	"strings"
	"unicode"

	"bot/internal/record"
)

const (
	maxGroups   = 20
	maxExamples = 3
	shortestID  = 8 // a word with a digit is taken for a generated id from this length
)

// FailureGroup is the items that failed in one way.
type FailureGroup struct {
	Count    int          `json:"count"`
	Cause    record.Cause `json:"cause"`
	Reason   string       `json:"reason"`
	Examples []string     `json:"examples"` // ids of the first few

	Members []*record.Item `json:"-"`
}

type failureKind struct {
	cause  record.Cause
	reason string
}

// GroupFailures returns the largest groups, and the count of items in the rest.
// A reason that only one item has is compared without that item's particulars,
// so that "a.pdf is empty" and "b.pdf is empty" meet.
func GroupFailures(fanouts ...*record.Fanout) (groups []FailureGroup, omitted int) {
	var failed []*record.Item
	verbatim := map[failureKind]int{}
	for _, item := range itemsOf(fanouts) {
		if item.State == record.ItemFailed {
			failed = append(failed, item)
			verbatim[failureKind{item.Cause, item.Reason}]++
		}
	}
	groups = []FailureGroup{}
	places := map[failureKind]int{}
	for _, item := range failed {
		kind := failureKind{item.Cause, item.Reason}
		if verbatim[kind] == 1 {
			kind.reason = generalize(item.Reason, item.Item)
		}
		place, known := places[kind]
		if !known {
			place, places[kind] = len(groups), len(groups)
			groups = append(groups, FailureGroup{Cause: item.Cause, Reason: item.Reason})
		} else {
			groups[place].Reason = kind.reason
		}
		group := &groups[place]
		group.Members = append(group.Members, item)
		if group.Count++; group.Count <= maxExamples {
			group.Examples = append(group.Examples, item.Item)
		}
	}
	slices.SortStableFunc(groups, func(a, b FailureGroup) int { return b.Count - a.Count })
	shown := min(len(groups), maxGroups)
	for _, group := range groups[shown:] {
		omitted += group.Count
	}
	return groups[:shown], omitted
}

// generalize replaces an item's id, and words such as hashes and request ids.
func generalize(reason, id string) string {
	inWord := func(r rune) bool { return r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	var out strings.Builder
	for word := range strings.FieldsFuncSeq(reason, func(r rune) bool { return !inWord(r) }) {
		before, after, _ := strings.Cut(reason, word)
		switch {
		case word == id:
			word = "<item>"
		case len(word) >= shortestID && strings.ContainsAny(word, "0123456789"):
			word = "<id>"
		}
		out.WriteString(before)
		out.WriteString(word)
		reason = after
	}
	return out.String() + reason
}
