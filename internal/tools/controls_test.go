package tools

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"bot/providers"
)

func TestDefinitions(t *testing.T) {
	controls := []*providers.Tool{Mark, Refuse, Fault, Continue, Select, CleanTemp}
	for _, tool := range append(controls, Read, Write, Edit, Bash, Subflow) {
		var parameters struct{ Type string }
		if err := json.Unmarshal(tool.Parameters, &parameters); err != nil || parameters.Type != "object" {
			t.Errorf("%s: %v", tool.Name, err)
		}
		if IsControl(tool.Name) != slices.Contains(controls, tool) {
			t.Errorf("IsControl(%q) is wrong", tool.Name)
		}
	}
}

func TestDecisions(t *testing.T) {
	c := Controls{Checklist: []string{"same", "same", "last"}, Alternatives: []string{"ship", "hold"}, Asking: true}
	for arguments, want := range map[string]Decision{
		`{"item":2,"state":"done","evidence":"e"}`:                   {Tool: "mark", Decision: "done", Evidence: "e", Item: 2},
		`{"item":"3","state":"skipped","evidence":"e","reason":"r"}`: {Tool: "mark", Decision: "skipped", Evidence: "e", Reason: "r", Item: 3},
		`{"reason":"no"}`:                {Tool: "refuse", Decision: "refuse", Reason: "no", Final: true},
		`{"reason":"down"}`:              {Tool: "fault", Decision: "fault", Reason: "down", Final: true},
		`{"answer":"stop","reason":"r"}`: {Tool: "continue", Decision: "stop", Reason: "r", Final: true},
		`{"name":"hold","reason":"r"}`:   {Tool: "select", Decision: "hold", Reason: "r", Final: true},
		``:                               {Tool: "clean-temp", Decision: "clean"},
	} {
		got, err := c.Decide(want.Tool, []byte(arguments))
		if want.Reply = got.Reply; err != nil || got != want || got.Reply == "" {
			t.Errorf("%s: got %+v, %v", arguments, got, err)
		}
	}
	for _, bad := range []struct{ tool, arguments, want string }{
		{"mark", `{"item":0,"state":"done","evidence":"e"}`, "from 1 to 3"},
		{"mark", `{"item":4,"state":"done","evidence":"e"}`, "from 1 to 3"},
		{"mark", `{"item":1,"state":"todo","evidence":"e"}`, "state must be"},
		{"mark", `{"item":1,"state":"done","evidence":" "}`, "evidence is required"},
		{"mark", `{"item":1,"state":"skipped","evidence":"e"}`, "reason is required"},
		{"refuse", `{}`, "reason is required"},
		{"fault", `{"reason":5}`, "reason must be a string"},
		{"continue", `{"answer":"yes","reason":"r"}`, "answer must be"},
	} {
		if _, err := c.Decide(bad.tool, []byte(bad.arguments)); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("%s %s: got %v", bad.tool, bad.arguments, err)
		}
	}
	if _, err := c.Decide("select", []byte(`{"name":"Ship","reason":"r"}`)); !errors.Is(err, ErrNoSuchAlternative) {
		t.Errorf("a wrong name gives %v", err)
	}
	if got := c.Todo(); !slices.Equal(got, []Item{{1, "same"}}) {
		t.Errorf("todo: %v", got)
	}
	for _, tool := range []string{"mark", "continue", "select", "read"} {
		if _, err := new(Controls).Decide(tool, []byte(`{"answer":"stop","reason":"r"}`)); err == nil {
			t.Errorf("%s was accepted unasked", tool)
		}
	}
}

func TestParseSubflow(t *testing.T) {
	got, err := ParseSubflow([]byte(`{"calls":[{"flow":"a","input":""},{"flow":"b","input":"","input-file":"$TMP/x"}]}`))
	if err != nil || !slices.Equal(got, []SubflowCall{{Flow: "a"}, {Flow: "b", InputFile: "$TMP/x"}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for calls, want := range map[string]string{
		``:                        "1 to 32",
		`{"input":"x"}`:           "needs a flow",
		`{"flow":"a"}`:            "needs input",
		`{"flow":"a","input":{}}`: "input must be a string",
		`{"flow":"a","input":"x","input-file":"y"}`:            "both",
		strings.Repeat(`{"flow":"a","input":"x"},`, 32) + `{}`: "not 33",
	} {
		if _, err := ParseSubflow([]byte(`{"calls":[` + calls + `]}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %q", calls, err, want)
		}
	}
}
