package prompt

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"bot/internal/text"
	"bot/internal/tools"
)

const (
	// MaxShownBytes is the most of a capture or a subflow's output that an agent is shown.
	MaxShownBytes  = 10_000
	maxReasonBytes = 2048
)

func feedback(name string, data any) string { return render(feedbackTemplates().Lookup(name), data) }

// OutputMissing sends back an agent that wrote no $OUTPUT.
func OutputMissing() string { return feedback("output-missing", nil) }

// ChecklistOpen sends back an agent that left items unmarked.
func ChecklistOpen(items []tools.Item) string { return feedback("checklist-open", items) }

// SchemaFailed sends back an agent whose output does not match the schema.
func SchemaFailed(problems string) string { return feedback("schema-failed", section(problems)) }

// GateFailed sends back an agent with what a gate printed. It may cut the
// capture, so mask that first.
func GateFailed(capture []byte) string {
	return feedback("gate-failed", struct {
		Binary  bool
		Printed string
	}{!utf8.Valid(capture), text.Excerpt(string(capture), MaxShownBytes)})
}

// Entry is a file or folder in $TMP.
type Entry struct {
	Name  string
	Bytes int64
}

// TmpWarning tells an agent what is about to be destroyed. A shared $TMP
// outlives the stage, and emptying it would lose what later stages were left.
func TmpWarning(entries []Entry, shared bool) string {
	sorted := slices.SortedFunc(slices.Values(entries), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), strings.Compare(a.Name, b.Name))
	})
	shown := min(len(sorted), fewListed)
	return feedback("tmp-warning", struct {
		Entries []Entry
		More    int
		Shared  bool
	}{sorted[:shown], len(sorted) - shown, shared})
}

// Question asks a LOOP's question.
func Question(body string) string { return feedback("question", section(body)) }

// QuestionUnanswered sends back an agent that did not call continue.
func QuestionUnanswered() string { return feedback("question-unanswered", nil) }

// SelectionMissing sends back a chooser that selected none of the names.
func SelectionMissing(names []string) string { return feedback("selection-missing", names) }

// Truncated follows a turn that hit the model's output limit.
func Truncated() string { return feedback("truncated", nil) }

// CallCut is the result of each call in such a turn.
func CallCut() string { return feedback("call-cut", nil) }

// SubflowResult is how one subflow call ended.
type SubflowResult struct {
	Call          int
	Flow          string
	Exit          int
	Cause, Reason string
	Ext           string // of the output, with or without its dot
	Bytes         int64
	Head          []byte // the masked output, or at least its first MaxShownBytes
}

type shownResult struct {
	SubflowResult
	Text        string
	Binary, Cut bool
}

// SubflowResults answers a batch of subflow calls.
func SubflowResults(results []SubflowResult) string {
	shown := make([]shownResult, len(results))
	for i, r := range results {
		r.Reason = text.Inert(text.Excerpt(r.Reason, maxReasonBytes))
		if r.Ext = strings.TrimPrefix(r.Ext, "."); r.Exit != 0 {
			r.Ext = "" // a failed child hands nothing back
		}
		head, cut := r.Head, r.Bytes > MaxShownBytes
		if cut {
			head = wholeCharacters(head[:min(len(head), MaxShownBytes)])
		}
		shown[i] = shownResult{r, string(head), !utf8.Valid(head), cut}
	}
	return feedback("subflow-results", shown)
}

// wholeCharacters drops the part of a character that a cut left at the end.
func wholeCharacters(head []byte) []byte {
	for start := len(head) - 1; start >= max(len(head)-utf8.UTFMax, 0); start-- {
		if utf8.RuneStart(head[start]) && !utf8.FullRune(head[start:]) {
			return head[:start]
		}
	}
	return head
}

// OperatorNote passes on what the person running the work has to say.
func OperatorNote(note string) string { return feedback("operator-note", note) }
