package script_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bot/providers"
	"bot/providers/script"
)

func load(t *testing.T, text string) (providers.Model, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "turns.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return script.Load(path)
}

func TestAQueueIsSharedAndRunsOut(t *testing.T) {
	model, err := load(t, "\uFEFF\r\n"+`[[{"type":"thinking","thinking":""},{"type":"toolCall","id":"1","name":"write","arguments":{"path": "f"}}],"all done"]`)
	if err != nil {
		t.Fatal(err)
	}
	first, _ := model.Complete(t.Context(), &providers.Request{Document: "a"})
	if first.StopReason != providers.StopFinished || string(first.Calls()[0].Arguments) != `{"path":"f"}` {
		t.Errorf("first turn is %+v", first)
	}
	second, _ := model.Complete(t.Context(), &providers.Request{Document: "b", System: "twelve bytes"})
	if second.Text() != "all done" || second.Usage != (providers.Usage{Input: 3, Output: 2, TotalTokens: 5}) {
		t.Errorf("second turn is %+v", second)
	}
	_, err = model.Complete(t.Context(), &providers.Request{})
	if f, ok := errors.AsType[*providers.Failure](err); !ok || f.Kind != providers.Fatal || f.Message != "No more faux responses queued" {
		t.Errorf("got %v", err)
	}
}

func TestEverySessionPlaysItsStageFromTheTop(t *testing.T) {
	model, err := load(t, `{"b.md": ["b0", "b1"], "a.md": []}`)
	if err != nil || !slices.Equal(script.Documents(model), []string{"a.md", "b.md"}) {
		t.Fatal(script.Documents(model), err)
	}
	for _, c := range []struct {
		document string
		turn     int
		want     string
	}{{"b.md", 0, "b0"}, {"b.md", 0, "b0"}, {"b.md", 1, "b1"}, {"b.md", 2, ""}, {"c.md", 0, ""}} {
		reply, err := model.Complete(t.Context(), &providers.Request{Document: c.document, Turn: c.turn})
		if (err != nil) != (c.want == "") || err == nil && reply.Text() != c.want {
			t.Errorf("%+v: got %v, %v", c, reply, err)
		}
	}
}

func TestMalformedScriptsAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "it is empty",
		"\xff\xfe[\x00]\x00":           "not UTF-8",
		"[\n \"a\",\n]":                "line 3, column 1",
		`["a"] x`:                      "line 1, column 7",
		`null`:                         "must be an array of turns",
		`["a", null]`:                  "turn 2: it must be a string",
		`[{"type":"text","text":"a"}]`: "goes inside [ ]",
		`[["a"]]`:                      "block 1: it must be an object",
		`[[{"type":"image"}]]`:         `"type" must be`,
		`[[{"type":"text"}]]`:          `needs a string "text"`,
		`[[{"type":"text","text":1}]]`: `"text" must be a string`,
		`{"a.md": "x"}`:                `"a.md": it must be an array`,
		`{"a.md": [], "a.md": []}`:     "appears twice",
		`[[{"type":"toolCall","id":"1","name":"a","arguments":"{}"}]]`: `an object "arguments"`,
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
