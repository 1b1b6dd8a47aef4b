package model

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

type answer struct {
	status     int
	retryAfter string
	body       string
	err        error
}

func ask(s *Server, wire Wire, prompt string, turn int) answer {
	history := `{"role":"user","content":[{"type":"text","text":"go"}]}` + strings.Repeat(`,{"role":"assistant","content":"a"},{"role":"user","content":"more"}`, turn)
	path, body := "/v1/messages", `{"system":[{"type":"text","text":`+encoded(prompt)+`}],"messages":[`+history+"]}"
	if wire == Completions {
		path, body = "/v1/chat/completions", `{"messages":[{"role":"system","content":`+encoded(prompt)+"},"+history+"]}"
	}
	response, err := s.http.Client().Post(s.URL()+path, "application/json", strings.NewReader(body))
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header.Get("Retry-After"), string(content), err}
}

// values collects what the frames hold at either wire's path.
func (a answer) values(paths ...string) (found []string) {
	for line := range strings.Lines(a.body) {
		for _, value := range gjson.GetMany(strings.TrimPrefix(line, "data: "), paths...) {
			if value.Str != "" {
				found = append(found, value.Str)
			}
		}
	}
	return found
}

func TestScriptIsPlayedOnBothWires(t *testing.T) {
	script := Script(
		Step{Reply: Bash("ls"), First: []Failure{{Status: 503, RetryAfter: "+2s"}, {Cut: true}, {Quota: true}}},
		Step{Reply: Reply{Say: "héllo", Deltas: 5}, Times: 2})
	for _, wire := range []Wire{Completions, Anthropic} {
		s := Start(Config{Log: true, TLS: wire == Anthropic})
		defer s.Close()
		outage := ask(s, wire, script, 0)
		if _, err := http.ParseTime(outage.retryAfter); outage.status != 503 || err != nil {
			t.Errorf("%s: first try: %+v", wire, outage)
		}
		if cut := ask(s, wire, script, 0); cut.err == nil || cut.values("choices.0.finish_reason", "delta.stop_reason") != nil {
			t.Errorf("%s: the cut reply ended: %+v", wire, cut)
		}
		if quota := ask(s, wire, script, 0); quota.status != 429 || !strings.Contains(quota.body, "insufficient_quota") {
			t.Errorf("%s: third try: %+v", wire, quota)
		}
		for turn, want := range []string{`{"command":"ls"}`, "h|é|l|l|o", "h|é|l|l|o", "Done."} {
			got := ask(s, wire, script, turn).values("choices.0.delta.content", "choices.0.delta.tool_calls.0.function.arguments", "delta.text", "delta.partial_json")
			if strings.Join(got, "|") != want {
				t.Errorf("%s: turn %d is %q, want %s", wire, turn, got, want)
			}
		}
		if log := s.Requests(); len(log) != 7 || log[6].Last() != "more" || log[6].Prompt() != script+"\ngo" {
			t.Errorf("%s: the log has %d requests, the last being %s", wire, len(log), log[len(log)-1].Body)
		}
		if got := s.Stats().HTTP2; (got == 7) != (wire == Anthropic) {
			t.Errorf("%s: %d requests came by HTTP/2", wire, got)
		}
		if bad := ask(s, wire, `PLAY [{"sya":"x"}]`, 0); bad.status != 400 {
			t.Errorf("%s: a misspelt script got %d", wire, bad.status)
		}
	}
}

func TestRequestsBeyondCapacityAreRefused(t *testing.T) {
	s := Start(Config{Capacity: 1, RetryAfter: "junk"})
	hung := make(chan answer)
	go func() { hung <- ask(s, Completions, `PLAY [{"failure":{"hang":true}}]`, 0) }()
	for s.Stats().Peak == 0 {
		time.Sleep(time.Millisecond)
	}
	if got := ask(s, Completions, "", 0); got.status != 429 || got.retryAfter != "junk" {
		t.Errorf("got %+v", got)
	}
	s.Close()
	if got := <-hung; got.err == nil {
		t.Errorf("the hung request was answered: %+v", got)
	}
	if got, want := s.Stats(), (Stats{Requests: 2, Refused: 1, Peak: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
