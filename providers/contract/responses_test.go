package contract

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bot/providers"
)

type responses struct{}

func (responses) api() string  { return "openai-responses" }
func (responses) ping() string { return event("keepalive", "") }

// outputItem is an item's events: its start, a delta for each piece, and its end.
func outputItem(index int, start, whole, deltaKind string, pieces ...string) []string {
	at := fmt.Sprintf(`,"output_index":%d`, index)
	frames := []string{event("response.output_item.added", at+`,"item":`+start)}
	for _, piece := range pieces {
		frames = append(frames, event("response."+deltaKind+".delta", at+`,"delta":`+quote(piece)))
	}
	return append(frames, event("response.output_item.done", at+`,"item":`+whole))
}

func responseEnd(status, members string) string {
	return event("response."+status, `,"response":{"status":"`+status+`","error":null`+members+
		`,"usage":{"input_tokens":130,"input_tokens_details":{"cached_tokens":30},"output_tokens":20}}`)
}

func (responses) frames(t turn) []string {
	frames := []string{event("response.created", `,"response":{"status":"in_progress","error":null}`)}
	if t.thinking != "" {
		const item = `{"id":"rs_1","type":"reasoning","summary":[`
		frames = append(frames, outputItem(0, item+`]}`, item+`{"type":"summary_text","text":`+quote(t.thinking)+`}],"encrypted_content":"E"}`,
			"reasoning_summary_text", t.thinking)...)
	}
	if t.text != nil {
		const item = `{"id":"msg_1","type":"message","role":"assistant","content":[`
		frames = append(frames, outputItem(1, item+`]}`, item+`{"type":"output_text","text":`+quote(strings.Join(t.text, ""))+`}]}`, "output_text", t.text...)...)
	}
	for i, c := range t.calls {
		item := fmt.Sprintf(`{"id":"fc_%d","type":"function_call","call_id":%q,"name":%q,"arguments":`, i, c.id, c.name)
		frames = append(frames, outputItem(2+i, item+`""}`, item+quote(c.arguments)+"}", "function_call_arguments", halves(c.arguments)...)...)
	}
	switch t.end {
	case unfinished:
		return frames
	case truncated:
		return append(frames, responseEnd("incomplete", `,"incomplete_details":{"reason":"max_output_tokens"}`))
	case filtered:
		return append(frames, responseEnd("incomplete", `,"incomplete_details":{"reason":"content_filter"}`))
	}
	return append(frames, responseEnd("completed", ""))
}

func (responses) read(r *http.Request, body []byte) ([]said, error) {
	if r.Header.Get("Authorization") != "Bearer "+testKey {
		return nil, errors.New("wrong key")
	}
	return readResponses(r, body)
}

type azure struct{ responses }

func (azure) api() string { return "azure-openai-responses" }

func (azure) read(r *http.Request, body []byte) ([]said, error) {
	if r.Header.Get("Api-Key") != testKey || r.Header.Get("Authorization") != "" {
		return nil, errors.New("wrong key")
	}
	return readResponses(r, body)
}

func readResponses(r *http.Request, body []byte) (heard []said, err error) {
	root := gjson.ParseBytes(body)
	switch {
	case r.URL.Path != "/v1/responses" || !gjson.ValidBytes(body) || !root.Get("stream").Bool() || root.Get("store").Raw != "false":
		return nil, errors.New("malformed request")
	case root.Get("max_output_tokens").Int() < 16 || len(root.Get("prompt_cache_key").Str) > 64:
		return nil, errors.New("a limit is out of range")
	case root.Get("tools.#").Int() != root.Get("tools.#.strict|#").Int():
		return nil, errors.New("a tool would be made strict")
	}
	items := root.Get("input").Array()
	for i, item := range items {
		role, id := item.Get("role").Str, item.Get("call_id").Str
		switch kind := item.Get("type").Str; {
		case len(id) > 64:
			return nil, errors.New("a call's id is too long")
		case role == "system" || role == "developer":
		case kind == "reasoning" && item.Get("encrypted_content").Str == "":
			return nil, errors.New("items are not persisted when store is false")
		case kind == "reasoning" && (i+1 == len(items) || !items[i+1].Get("id").Exists()):
			return nil, errors.New("reasoning was provided without its required following item")
		case kind == "reasoning":
			heard = append(heard, said{"thinking", "", item.Get("summary.0.text").Str})
		case kind == "function_call":
			heard = append(heard, said{"call", id, item.Get("arguments").Str})
		case kind == "function_call_output":
			heard = append(heard, responseParts("result", id, item.Get("output"))...)
		case kind == "message" && role == "assistant" && item.Get(`content.#(type!="output_text")`).Exists():
			return nil, errors.New("an assistant's parts must be output_text")
		case kind == "message":
			heard = append(heard, responseParts(role, "", item.Get("content"))...)
		default:
			return nil, fmt.Errorf("malformed item %s", item.Raw)
		}
	}
	return heard, pairing(heard)
}

func responseParts(kind, id string, content gjson.Result) (heard []said) {
	for _, part := range content.Array() {
		if url := part.Get("image_url").Str; url != "" {
			heard = append(heard, said{"image", "", strings.TrimPrefix(url, "data:image/png;base64,")})
		} else {
			heard = append(heard, said{kind, id, part.Str + part.Get("text").Str})
		}
	}
	return heard
}

func sorted(text string) string { return gjson.Get(text, `@pretty:{"sortKeys":true}`).Raw }

func TestResponsesTakesArgumentsAsAnObject(t *testing.T) {
	const item = `{"type":"function_call","call_id":"c","name":"bash","arguments":{"n":1}}`
	reply := serve(t, responses{}, setup{}, raw(stream(responseEnd("completed", `,"output":[`+item+`]`)))).ask(t)
	if got := string(reply.Calls()[0].Arguments); got != `{"n":1}` {
		t.Error(got)
	}
}

func TestResponsesSamplingWins(t *testing.T) {
	h := serve(t, responses{}, setup{model: `"samplingParams":{"max_output_tokens":99,"top_k":3}`}, say(responses{}, turn{}))
	if h.ask(t); h.sent("[max_output_tokens,top_k]") != "[99,3]" || strings.Count(h.bodies[0], "max_output_tokens") != 1 {
		t.Error(h.bodies[0])
	}
}

func TestResponsesReplaysItemsExactly(t *testing.T) {
	const (
		bare     = `{"id":"rs_1","type":"reasoning","summary":[]}`
		sealed   = `{"id":"rs_1","type":"reasoning","summary":[],"encrypted_content":"E"}`
		message  = `{"id":"msg_1","type":"message","phase":"commentary","content":[{"type":"output_text","text":"a"}]}`
		function = `{"id":"fc_1","type":"function_call","call_id":"c","name":"bash","arguments":"{}"}`
		whole    = `[` + sealed + `,{"type":"message","role":"assistant","id":"msg_1","phase":"commentary","status":"completed",` +
			`"content":[{"type":"output_text","text":"a","annotations":[]}]},{"type":"function_call","id":"fc_1","call_id":"c","name":"bash","arguments":"{}"}]`
		withoutIDs = `[{"type":"message","role":"assistant","phase":"commentary","content":"a"},` +
			`{"type":"function_call","call_id":"c","name":"bash","arguments":"{}"},{"type":"function_call_output","call_id":"c","output":"ok"}]`
	)
	for name, c := range map[string]struct {
		streamed    []string
		final, want string
	}{
		"streamed":               {[]string{sealed, message, function}, "", whole},
		"sealed only at the end": {[]string{bare, message, function}, sealed + "," + message + "," + function, whole},
		"given only at the end":  {nil, sealed + "," + message + "," + function, whole},
		"reasoning comes last":   {[]string{sealed, message, function, sealed}, "", whole},
		"never sealed":           {[]string{bare, message, function}, "", withoutIDs},
	} {
		var frames []string
		for i, item := range c.streamed {
			frames = append(frames, outputItem(i, item, item, "")...)
		}
		h := serve(t, responses{}, setup{}, raw(stream(append(frames, responseEnd("completed", `,"output":[`+c.final+`]`))...)))
		reply := reread(t, h.ask(t))
		h.ask(t, reply, result(reply.Calls()[0], "ok"))
		if got := h.sent("input.[2,3,4]"); sorted(got) != sorted(c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestResponsesReasoning(t *testing.T) {
	const reasons, include = `"reasoning":true,`, `["reasoning.encrypted_content"]`
	for _, c := range []struct{ model, level, want string }{
		{``, "high", `["s1","system"]`},
		{reasons, "off", `[{"effort":"none"},` + include + `,"s1","system"]`},
		{reasons + `"compat":{"supportsDeveloperRole":true}`, "max", `[{"effort":"high","summary":"auto"},` + include + `,"s1","developer"]`},
		{reasons + `"compat":{"supportsReasoningEffort":false,"promptCacheKeyMode":"disabled"}`, "low", `[` + include + `,"system"]`},
	} {
		h := serve(t, responses{}, setup{model: c.model, reasoning: c.level}, say(responses{}, turn{}))
		h.ask(t)
		if got := h.sent("[reasoning,include,prompt_cache_key,input.0.role]"); got != c.want {
			t.Errorf("{%s} at %s: got %s, want %s", c.model, c.level, got, c.want)
		}
	}
}

func TestResponsesFailures(t *testing.T) {
	for code, kind := range map[string]providers.FailureKind{
		"server_error": providers.Transient, "rate_limit_exceeded": providers.RateLimited,
		"context_length_exceeded": providers.Overflow, "invalid_prompt": providers.Fatal,
	} {
		detail := `"code":"` + code + `","message":"no"`
		serve(t, responses{}, setup{}, raw(stream(event("error", ","+detail)))).fail(t, kind, code)
		failed := event("response.failed", `,"response":{"error":{`+detail+`},"usage":{"input_tokens":9}}`)
		if got := serve(t, responses{}, setup{}, raw(stream(failed))).fail(t, kind, code).Usage.Input; got != 9 {
			t.Errorf("%s: the input that was paid for is %d", code, got)
		}
	}
}

func TestAzureNamesTheDeployment(t *testing.T) {
	h := serve(t, azure{}, setup{env: []string{"AZURE_OPENAI_DEPLOYMENT_NAME_MAP=x=y, m = mine"}}, say(azure{}, turn{}))
	if reply := h.ask(t); h.sent("model") != `"mine"` || reply.Model != "m" {
		t.Errorf("sent %s, and recorded %s", h.sent("model"), reply.Model)
	}
}
