package contract

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/tidwall/gjson"

	"bot/providers"
)

type gemini struct{}

func (gemini) api() string  { return "google-generative-ai" }
func (gemini) ping() string { return chunk(`{"text":""}`) }

func chunk(parts string) string {
	return `data: {"candidates":[{"content":{"role":"model","parts":[` + parts + `]}}],"usageMetadata":{"trafficType":"ON_DEMAND"}}`
}

func lastChunk(reason string) string {
	return `data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"finishReason":"` + reason + `"}],` +
		`"usageMetadata":{"promptTokenCount":130,"cachedContentTokenCount":30,"candidatesTokenCount":15,"thoughtsTokenCount":5}}`
}

func (gemini) frames(t turn) (frames []string) {
	if t.thinking != "" {
		frames = append(frames, chunk(`{"thought":true,"text":`+quote(t.thinking)+`}`))
	}
	for _, piece := range t.text {
		frames = append(frames, chunk(`{"text":`+quote(piece)+`}`))
	}
	for _, c := range t.calls {
		arguments := cmp.Or(c.arguments, "null")
		if !gjson.Valid(arguments) {
			arguments = quote(arguments)
		}
		frames = append(frames, chunk(fmt.Sprintf(`{"functionCall":{"id":%q,"name":%q,"args":%s},"thoughtSignature":"Uw=="}`, c.id, c.name, arguments)))
	}
	if t.end == unfinished {
		return frames
	}
	return append(frames, lastChunk([]string{"STOP", "STOP", "MAX_TOKENS", "SAFETY"}[t.end]))
}

func (gemini) read(r *http.Request, body []byte) ([]said, error) { return readGemini(r, body, "/v1") }

type vertex struct{ gemini }

func (vertex) api() string { return "google-vertex" }

func (vertex) read(r *http.Request, body []byte) ([]said, error) {
	return readGemini(r, body, "/v1/publishers/google")
}

var geminiMethod = regexp.MustCompile(`^(.*)/models/([^/]+):streamGenerateContent$`)

func readGemini(r *http.Request, body []byte, prefix string) (heard []said, err error) {
	root, path := gjson.ParseBytes(body), geminiMethod.FindStringSubmatch(r.URL.Path)
	switch {
	case path == nil || path[1] != prefix || r.URL.Query().Get("alt") != "sse" || r.Header.Get("X-Goog-Api-Key") != testKey:
		return nil, errors.New("wrong path or key")
	case !gjson.ValidBytes(body) || root.Get("generationConfig.thinkingConfig.[thinkingLevel,thinkingBudget].#").Int() > 1:
		return nil, errors.New("malformed request")
	}
	legacy := regexp.MustCompile(`^gemini-2`).MatchString(path[2])
	var calls []gjson.Result
	for turn, content := range root.Get("contents").Array() {
		role, parts, answered := content.Get("role").Str, content.Get("parts").Array(), calls
		if n := content.Get("parts.#.functionResponse|#").Int(); len(parts) == 0 || int(n) != len(calls) || n > 0 && int(n) != len(parts) {
			return nil, errors.New("a content is empty, or is not one response for each call")
		}
		calls = nil
		for i, part := range parts {
			call, response := part.Get("functionCall"), part.Get("functionResponse")
			switch {
			case call.Exists() && len(calls) == 0 && !legacy && part.Get("thoughtSignature").Str == "":
				return nil, errors.New("a function call is missing a thought signature")
			case call.Exists():
				heard, calls = append(heard, said{"call", fmt.Sprint(turn, "/", len(calls)), call.Get("args").Raw}), append(calls, call)
			case response.Exists() && (response.Get("[id,name]").Raw != answered[i].Get("[id,name]").Raw || legacy && response.Get("parts").Exists()):
				return nil, errors.New("a response is not its call's, or has parts that the model cannot take")
			case response.Exists():
				heard = append(heard, said{"result", strconv.Itoa(turn-1) + "/" + strconv.Itoa(i), response.Get("response.[output,error].0").Str})
				for _, data := range response.Get("parts.#.inlineData.data").Array() {
					heard = append(heard, said{"image", "", data.Str})
				}
			case part.Get("inlineData").Exists():
				heard = append(heard, said{"image", "", part.Get("inlineData.data").Str})
			case part.Get("thought").Bool(), part.Get("text").Raw == `""` && part.Get("thoughtSignature").Exists():
				heard = append(heard, said{"thinking", "", part.Get("text").Str})
			default:
				heard = append(heard, said{map[string]string{"model": "assistant", "user": "user"}[role], "", part.Get("text").Str})
			}
		}
	}
	return heard, pairing(heard)
}

func TestGeminiReplaysEachSignatureOnItsPart(t *testing.T) {
	const parts = `{"text":"hm","thought":true,"thoughtSignature":"QQ=="},{"text":"a","thoughtSignature":"Qg=="},{"text":"b","thoughtSignature":"Qw=="},` +
		`{"functionCall":{"name":"bash","args":{"n":1}},"thoughtSignature":"RA=="},{"functionCall":{"id":"g","name":"read","args":{}}},` +
		`{"text":"","thoughtSignature":"RQ=="}`
	h := serve(t, gemini{}, setup{}, raw(stream(chunk(parts), lastChunk("STOP"))))
	reply := reread(t, h.ask(t))
	h.ask(t, reply, result(reply.Calls()[1], "second"), result(reply.Calls()[0], "first"), providers.User("the gate failed"))
	if got := h.sent("contents.1.parts"); got != "["+parts+"]" {
		t.Errorf("got %s", got)
	}
	if got := h.sent("contents.2.parts.#.functionResponse.response.output"); got != `["first","second"]` {
		t.Errorf("the results are not in the order of the calls: %s", got)
	}
}

func TestGemini2GetsImagesAfterTheResults(t *testing.T) {
	h := serve(t, gemini{}, setup{id: "gemini-2.5-pro", model: `"input":["image"]`}, say(gemini{}, turn{calls: []call{{"", "read", "{}"}}}))
	reply := h.ask(t)
	h.ask(t, reply, providers.ToolResult(reply.Calls()[0], []providers.Block{providers.Image([]byte("png"), "image/png")}, false))
	if !slices.Contains(h.lastHeard(), said{"image", "", "cG5n"}) {
		t.Error(h.bodies[1])
	}
}

func TestGeminiReasoning(t *testing.T) {
	for _, c := range []struct{ id, level, want string }{
		{"gemini-2.5-flash", "off", `{"thinkingBudget":0}`},
		{"gemini-2.5-flash", "high", `{"includeThoughts":true,"thinkingBudget":24576}`},
		{"gemini-2.5-flash-lite", "minimal", `{"includeThoughts":true,"thinkingBudget":512}`},
		{"gemini-2.5-pro", "off", `{"thinkingBudget":128}`},
		{"gemini-2.5-pro", "max", `{"includeThoughts":true,"thinkingBudget":32768}`},
		{"gemini-3-flash", "off", `{"thinkingLevel":"MINIMAL"}`},
		{"gemini-3-flash", "medium", `{"includeThoughts":true,"thinkingLevel":"MEDIUM"}`},
		{"gemini-3-pro", "minimal", `{"includeThoughts":true,"thinkingLevel":"LOW"}`},
		{"gemini-3-pro", "medium", `{"includeThoughts":true,"thinkingLevel":"HIGH"}`},
	} {
		h := serve(t, gemini{}, setup{id: c.id, model: `"reasoning":true`, reasoning: c.level}, say(gemini{}, turn{}))
		h.ask(t)
		if got := h.sent("generationConfig.thinkingConfig"); got != c.want {
			t.Errorf("%s at %s: got %s, want %s", c.id, c.level, got, c.want)
		}
	}
}

func TestGeminiStops(t *testing.T) {
	serve(t, gemini{}, setup{}, raw(stream(lastChunk("MALFORMED_FUNCTION_CALL")))).fail(t, providers.Transient, "MALFORMED_FUNCTION_CALL")
	serve(t, gemini{}, setup{}, raw(stream(`data: {"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`))).fail(t, providers.Fatal, "PROHIBITED_CONTENT")
}
