package contract

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bot/providers"
)

type messages struct{}

func (messages) api() string  { return "anthropic-messages" }
func (messages) ping() string { return event("ping", "") }

func event(kind, members string) string {
	return "event: " + kind + "\ndata: {\"type\":\"" + kind + `"` + members + "}"
}

func contentBlock(index int, start string, deltas ...string) []string {
	at := fmt.Sprintf(`,"index":%d`, index)
	frames := []string{event("content_block_start", at+`,"content_block":`+start)}
	for _, d := range deltas {
		frames = append(frames, event("content_block_delta", at+`,"delta":`+d))
	}
	return append(frames, event("content_block_stop", at))
}

func (messages) frames(t turn) []string {
	frames := []string{event("message_start", `,"message":{"usage":{"input_tokens":100,"cache_read_input_tokens":30,"output_tokens":1}}`)}
	add := func(index int, start, head string, pieces ...string) {
		deltas := make([]string, len(pieces))
		for i, piece := range pieces {
			deltas[i] = "{" + head + quote(piece) + "}"
		}
		frames = append(frames, contentBlock(index, start, deltas...)...)
	}
	if t.thinking != "" {
		add(0, `{"type":"thinking","thinking":"","signature":"S"}`, `"type":"thinking_delta","thinking":`, t.thinking)
	}
	add(1, `{"type":"text","text":""}`, `"type":"text_delta","text":`, t.text...)
	for i, c := range t.calls {
		add(2+i, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, c.id, c.name),
			`"type":"input_json_delta","partial_json":`, halves(c.arguments)...)
	}
	if t.end == unfinished {
		return frames
	}
	reason := []string{"end_turn", "tool_use", "max_tokens", "refusal"}[t.end]
	return append(frames,
		event("message_delta", `,"delta":{"stop_reason":"`+reason+`"},"usage":{"input_tokens":null,"output_tokens":20}`), event("message_stop", ""))
}

var toolUseID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

func (messages) read(r *http.Request, body []byte) (heard []said, err error) {
	root := gjson.ParseBytes(body)
	budget, limit := root.Get("thinking.budget_tokens"), root.Get("max_tokens").Int()
	switch {
	case r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != testKey || r.Header.Get("Anthropic-Version") != "2023-06-01":
		return nil, errors.New("wrong path, key or version")
	case !gjson.ValidBytes(body) || root.Get("model").Str != "m" || !root.Get("stream").Bool() || limit < 1:
		return nil, errors.New("malformed request")
	case budget.Exists() && (budget.Int() < 1024 || budget.Int() >= limit):
		return nil, errors.New("the thinking budget is out of range")
	case strings.Count(string(body), `"cache_control":`) > 4 || root.Get("tools.#").Int() != root.Get("tools.#.input_schema.type|#").Int():
		return nil, errors.New("too many cache markers, or a tool has no schema")
	}
	for i, m := range root.Get("messages").Array() {
		role := m.Get("role").Str
		if role != []string{"user", "assistant"}[i%2] || m.Get("content.#").Int() == 0 {
			return nil, errors.New("roles do not alternate, or a message is empty")
		}
		for _, b := range m.Get("content").Array() {
			switch kind := b.Get("type").Str; {
			case kind == "text":
				heard = append(heard, said{role, "", b.Get("text").Str})
			case kind == "thinking" && b.Get("signature").Str != "" && b.Get("thinking").Exists(), kind == "redacted_thinking":
				heard = append(heard, said{"thinking", "", b.Get("thinking").Str})
			case kind == "tool_use" && toolUseID.MatchString(b.Get("id").Str):
				heard = append(heard, said{"call", b.Get("id").Str, b.Get("input").Raw})
			case kind == "tool_result":
				heard = append(heard, said{"result", b.Get("tool_use_id").Str, b.Get("content.0.text").Str})
				for _, data := range b.Get("content.#.source.data").Array() {
					heard = append(heard, said{"image", "", data.Str})
				}
			default:
				return nil, fmt.Errorf("malformed block %s", b.Raw)
			}
		}
	}
	return heard, pairing(heard)
}

func TestMessagesReplaysThinkingExactly(t *testing.T) {
	frames := contentBlock(0, `{"type":"thinking","thinking":""}`, `{"type":"signature_delta","signature":"S1"}`)
	frames = append(frames, contentBlock(1, `{"type":"redacted_thinking","data":"Z"}`)...)
	frames = append(frames, contentBlock(2, `{"type":"thinking","thinking":"unsigned"}`)...)
	frames = append(frames, contentBlock(3, `{"type":"tool_use","id":"a","name":"bash","input":{"n":1}}`)...)
	h := serve(t, messages{}, setup{}, raw(stream(append(frames, event("message_delta", `,"delta":{"stop_reason":"tool_use"}`))...)))
	reply := reread(t, h.ask(t))
	h.ask(t, reply, result(reply.Calls()[0], "ok"), providers.User("the gate failed"))
	const want = `[{"type":"thinking","thinking":"","signature":"S1"},{"type":"redacted_thinking","data":"Z"},` +
		`{"type":"text","text":"unsigned"},{"type":"tool_use","id":"a","name":"bash","input":{"n":1}}]`
	if got := h.sent("messages.1.content"); got != want {
		t.Errorf("got %s", got)
	}
	markers := h.sent("[system.0,tools.1,messages.2.content.1].#.cache_control.type")
	if markers != `["ephemeral","ephemeral","ephemeral"]` || strings.Count(h.bodies[1], "cache_control") != 3 {
		t.Errorf("markers are misplaced: %s", h.bodies[1])
	}
}

func TestMessagesReasoning(t *testing.T) {
	const reasons, adaptive = `"reasoning":true,`, `"reasoning":true,"compat":{"forceAdaptiveThinking":true},`
	for _, c := range []struct{ model, level, want string }{
		{``, "high", `[]`},
		{reasons, "off", `[{"type":"disabled"}]`},
		{reasons, "medium", `[{"type":"enabled","budget_tokens":8192}]`},
		{reasons, "high", `[{"type":"enabled","budget_tokens":15360}]`},
		{reasons + `"maxTokens":1500`, "high", `[]`},
		{adaptive, "minimal", `[{"type":"adaptive","display":"summarized"},"low"]`},
		{adaptive + `"thinkingLevelMap":{"max":"max"}`, "xhigh", `[{"type":"adaptive","display":"summarized"},"max"]`},
		{adaptive + `"thinkingLevelMap":{"off":null}`, "off", `[{"type":"adaptive","display":"summarized"},"low"]`},
	} {
		h := serve(t, messages{}, setup{model: c.model, reasoning: c.level}, say(messages{}, turn{}))
		h.ask(t)
		if got := h.sent("[thinking,output_config.effort]"); got != c.want {
			t.Errorf("{%s} at %s: got %s, want %s", c.model, c.level, got, c.want)
		}
	}
}
