package contract

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bot/providers"
)

type completions struct{}

func (completions) api() string  { return "openai-completions" }
func (completions) ping() string { return delta(`{"content":""}`) }

func delta(d string) string {
	return `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":` + d + `,"finish_reason":null}]}`
}

func finish(reason string) string {
	return `data: {"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}

func (completions) frames(t turn) []string {
	frames := []string{delta(`{"role":"assistant","content":null}`)}
	if t.thinking != "" {
		frames = append(frames, delta(`{"reasoning_content":`+quote(t.thinking)+`}`))
	}
	for _, piece := range t.text {
		frames = append(frames, delta(`{"content":`+quote(piece)+`}`))
	}
	for i, c := range t.calls {
		frames = append(frames, delta(fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%q}}]}`, i, c.id, c.name)))
		for _, piece := range halves(c.arguments) {
			frames = append(frames, delta(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, quote(piece))))
		}
	}
	if t.end == unfinished {
		return frames
	}
	return append(frames, finish([]string{"stop", "tool_calls", "length", "content_filter"}[t.end]),
		`data: {"choices":[],"usage":{"prompt_tokens":130,"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":30}}}`,
		"data: [DONE]")
}

func (completions) read(r *http.Request, body []byte) (heard []said, err error) {
	root := gjson.ParseBytes(body)
	switch {
	case r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+testKey:
		return nil, errors.New("wrong path or key")
	case !gjson.ValidBytes(body) || root.Get("model").Str == "" || !root.Get("stream").Bool() || root.Get("tools").Raw == "[]":
		return nil, errors.New("malformed request")
	}
	for i, m := range root.Get("messages").Array() {
		role, content := m.Get("role").Str, m.Get("content")
		if role == "system" || role == "developer" {
			if i > 0 {
				return nil, errors.New("a system message comes late")
			}
			continue
		}
		if thinking := m.Get("reasoning_content"); thinking.Exists() {
			heard = append(heard, said{"thinking", "", thinking.Str})
		}
		calls := m.Get("tool_calls").Array()
		if content.Type == gjson.Null && len(calls) == 0 {
			return nil, errors.New("a message has no content")
		}
		for _, part := range content.Array() {
			if url := part.Get("image_url.url").Str; url != "" && role == "user" {
				heard = append(heard, said{"image", "", strings.TrimPrefix(url, "data:image/png;base64,")})
			} else if thinking := part.Get("thinking.0.text"); thinking.Exists() {
				heard = append(heard, said{"thinking", "", thinking.Str})
			} else {
				heard = append(heard, said{strings.Replace(role, "tool", "result", 1), m.Get("tool_call_id").Str, part.Str + part.Get("text").Str})
			}
		}
		for _, c := range calls {
			heard = append(heard, said{"call", c.Get("id").Str, c.Get("function.arguments").Str})
		}
	}
	return heard, pairing(heard)
}

func TestCompletionsCallsAsHostsSendThem(t *testing.T) {
	piece := func(members string) string { return delta(`{"tool_calls":[{` + members + `}]}`) }
	const x, y = `"function":{"name":"bash","arguments":"{\"n\":1}"}`, `"function":{"name":"bash","arguments":"{\"n\":2}"}`
	for name, frames := range map[string][]string{
		"every index 0":          {piece(`"index":0,"id":"a",` + x), piece(`"index":0,"id":"b",` + y)},
		"no index":               {piece(`"id":"a",` + x), piece(`"id":"b",` + y)},
		"neither index nor id":   {piece(x), piece(y)},
		"one id for both":        {piece(`"index":0,"id":"a",` + x), piece(`"index":1,"id":"a",` + y)},
		"arguments as an object": {piece(`"index":1,"function":{"name":"bash","arguments":{"n":1}}`), piece(`"index":7,` + y)},
		"interleaved": {
			piece(`"index":0,"id":"a","function":{"name":"bash","arguments":"{\"n\""}`), piece(`"index":1,"id":"b",` + y),
			piece(`"index":0,"id":null,"function":{"name":null,"arguments":":1}"}`),
		},
		"name and id repeated": {
			piece(`"index":0,"id":"a","function":{"name":"bash","arguments":"{\"n\""}`),
			piece(`"index":0,"id":"a","function":{"name":"bash","arguments":":1}"}`), piece(`"index":1,` + y),
		},
	} {
		calls := serve(t, completions{}, setup{}, raw(stream(append(frames, finish("tool_calls"))...))).ask(t).Calls()
		if len(calls) != 2 || string(calls[0].Arguments) != `{"n":1}` || string(calls[1].Arguments) != `{"n":2}` ||
			calls[0].ID == calls[1].ID || calls[0].Name != "bash" {
			t.Errorf("%s: got %+v", name, calls)
		}
	}
}

func TestCompletionsReplaysWhatHostsDemandBack(t *testing.T) {
	const extra = `{"google":{"thought_signature":"G"}}`
	called := delta(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"bash","arguments":"{}"},"extra_content":` + extra + `}]}`)
	for _, c := range []struct {
		deltas      []string
		field, want string
	}{
		{[]string{`{"reasoning_content":""}`}, "reasoning_content", `""`},
		{[]string{`{"reasoning_content":"","reasoning":"a"}`, `{"reasoning":"b"}`}, "reasoning", `"ab"`},
		{[]string{`{"reasoning_text":"a","reasoning":"a"}`}, "reasoning_text", `"a"`},
		{[]string{
			`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","index":0,"signature":""}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","text":"b","index":0,"signature":"S"},{"type":"reasoning.encrypted","data":"Z"}]}`,
		}, "reasoning_details", `[{"index":0,"signature":"S","text":"ab","type":"reasoning.text"},{"data":"Z","type":"reasoning.encrypted"}]`},
	} {
		var frames []string
		for _, d := range c.deltas {
			frames = append(frames, delta(d))
		}
		h := serve(t, completions{}, setup{}, raw(stream(append(frames, called, finish("tool_calls"))...)))
		reply := reread(t, h.ask(t))
		h.ask(t, reply, result(reply.Calls()[0], "ok"))
		if got := h.sent("messages.2." + c.field); got != c.want {
			t.Errorf("%s is %s, want %s", c.field, got, c.want)
		}
		if got := h.sent("messages.2.tool_calls.0.extra_content"); got != extra {
			t.Errorf("extra_content is %s", got)
		}
	}
}

func TestCompletionsCompat(t *testing.T) {
	const template = `{"on":{"$var":"thinking.enabled"},"e":{"$var":"thinking.effort","omitWhenOff":true},"k":1}`
	for _, c := range []struct{ compat, level, path, want string }{
		{``, "low", "[reasoning_effort,max_completion_tokens,stream_options,store,messages.0.role]", `["low",16384,{"include_usage":true},"system"]`},
		{``, "off", "reasoning_effort", ``},
		{``, "max", "reasoning_effort", `"high"`},
		{`"supportsReasoningEffort":false,"supportsUsageInStreaming":false`, "low", "[reasoning_effort,stream_options]", `[]`},
		{`"maxTokensField":"max_tokens"`, "low", "[max_tokens,max_completion_tokens]", `[16384]`},
		{`"supportsStore":true,"supportsDeveloperRole":true`, "low", "[store,messages.0.role]", `[false,"developer"]`},
		{`"promptCacheKeyMode":"enabled"`, "low", "prompt_cache_key", `"s1"`},
		{`"thinkingFormat":"openrouter"`, "off", "reasoning", `{"effort":"none"}`},
		{`"thinkingFormat":"deepseek"`, "high", "[thinking,reasoning_effort]", `[{"type":"enabled"},"high"]`},
		{`"thinkingFormat":"zai"`, "off", "[thinking,reasoning_effort]", `[{"type":"disabled"}]`},
		{`"thinkingFormat":"qwen"`, "off", "enable_thinking", `false`},
		{`"thinkingFormat":"qwen-chat-template"`, "low", "chat_template_kwargs", `{"enable_thinking":true}`},
		{`"thinkingFormat":"together"`, "low", "reasoning", `{"enabled":true}`},
		{`"thinkingFormat":"string-thinking"`, "low", "thinking", `"low"`},
		{`"thinkingFormat":"chat-template","chatTemplateKwargs":` + template, "low", "chat_template_kwargs", `{"e":"low","k":1,"on":true}`},
		{`"thinkingFormat":"baseten","chatTemplateArgs":` + template, "off", "chat_template_args", `{"k":1,"on":false}`},
		{`"openRouterRouting":{"only":["a"]},"vercelGatewayRouting":{"order":["b"]}`, "low", "[provider,providerOptions]", `[{"only":["a"]},{"gateway":{"order":["b"]}}]`},
		{`"requiresToolResultName":true`, "low", "messages.3.name", `"bash"`},
		{`"requiresAssistantAfterToolResult":true`, "low", "messages.#.role", `["system","user","assistant","tool","assistant","user"]`},
		{`"requiresThinkingAsText":true`, "low", "messages.2.[content,reasoning_content]", `["hm"]`},
		{`"requiresThinkingAsText":true,"requiresReasoningContentOnAssistantMessages":true`, "low", "messages.2.reasoning_content", `""`},
		{`"cacheControlFormat":"anthropic"`, "low", "[messages.0.content.0,tools.0,tools.1,messages.3.content.0,messages.4.content.0].#.cache_control.type", `["ephemeral","ephemeral","ephemeral"]`},
	} {
		d := completions{}
		h := serve(t, d, setup{model: `"reasoning":true,"compat":{` + c.compat + `}`, reasoning: c.level},
			say(d, turn{thinking: "hm", calls: []call{{"a", "bash", "{}"}}}))
		reply := h.ask(t)
		h.ask(t, reply, result(reply.Calls()[0], "ok"), providers.User("again"))
		if got := h.sent(c.path); got != c.want {
			t.Errorf("{%s} at %s: %s is %s, want %s", c.compat, c.level, c.path, got, c.want)
		}
	}
}

func TestCompletionsSamplingParamsWin(t *testing.T) {
	h := serve(t, completions{}, setup{model: `"samplingParams":{"top_k":3,"max_completion_tokens":9}`}, say(completions{}, turn{}))
	h.ask(t)
	if h.sent("top_k") != "3" || h.sent("max_completion_tokens") != "9" || strings.Count(h.bodies[0], "max_completion_tokens") != 1 {
		t.Error(h.bodies[0])
	}
}

func TestCompletionsDoneWithoutFinishReason(t *testing.T) {
	answer := raw(stream(delta(`{"content":"a"}`), "data: [DONE]"))
	serve(t, completions{}, setup{}, answer).fail(t, providers.Transient, "before the reply was finished")
	lax := setup{model: `"compat":{"supportsFinishReason":false}`}
	if got := serve(t, completions{}, lax, answer).ask(t).Text(); got != "a" {
		t.Error(got)
	}
	serve(t, completions{}, lax, raw(stream(delta(`{"content":"a"}`)))).fail(t, providers.Transient, "")
}

func TestCompletionsUsageSpellings(t *testing.T) {
	for _, frame := range []string{
		`{"usage":{"prompt_tokens":7,"completion_tokens":2,"prompt_cache_hit_tokens":3},"choices":null}`,
		`{"choices":[{"usage":{"prompt_tokens":7,"completion_tokens":2.0,"cached_tokens":"3"}}],"error":null}`,
	} {
		u := serve(t, completions{}, setup{}, raw(stream("data: "+frame, `data: {"usage":null}`, finish("stop")))).ask(t).Usage
		if got := []int{u.Input, u.CacheRead, u.Output, u.TotalTokens}; !slices.Equal(got, []int{4, 3, 2, 9}) {
			t.Errorf("%s: got %v", frame, got)
		}
	}
}
