package contract

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"github.com/tidwall/gjson"

	"bot/providers"
)

type bedrock struct{}

func (bedrock) api() string  { return "bedrock-converse-stream" }
func (bedrock) ping() string { return blockDelta(1, `{"text":""}`) }

func awsMessage(class, kind, payload string) string {
	var headers eventstream.Headers
	headers.Set(":message-type", eventstream.StringValue(class))
	headers.Set(":"+class+"-type", eventstream.StringValue(kind))
	var encoded strings.Builder
	if err := eventstream.NewEncoder().Encode(&encoded, eventstream.Message{Headers: headers, Payload: []byte(payload)}); err != nil {
		panic(err)
	}
	return encoded.String()
}

func blockDelta(index int, delta string) string {
	return awsMessage("event", "contentBlockDelta", fmt.Sprintf(`{"contentBlockIndex":%d,"delta":%s,"p":"abc"}`, index, delta))
}

func (bedrock) frames(t turn) []string {
	frames := []string{awsMessage("event", "messageStart", `{"role":"assistant"}`)}
	if t.thinking != "" {
		frames = append(frames, blockDelta(0, `{"reasoningContent":{"text":`+quote(t.thinking)+`}}`), blockDelta(0, `{"reasoningContent":{"signature":"S"}}`))
	}
	for _, piece := range t.text {
		frames = append(frames, blockDelta(1, `{"text":`+quote(piece)+`}`))
	}
	for i, c := range t.calls {
		frames = append(frames, awsMessage("event", "contentBlockStart",
			fmt.Sprintf(`{"contentBlockIndex":%d,"start":{"toolUse":{"toolUseId":%q,"name":%q}}}`, 2+i, c.id, c.name)))
		for _, piece := range halves(c.arguments) {
			frames = append(frames, blockDelta(2+i, `{"toolUse":{"input":`+quote(piece)+`}}`))
		}
	}
	if t.end == unfinished {
		return frames
	}
	reason := []string{"end_turn", "tool_use", "max_tokens", "guardrail_intervened"}[t.end]
	return append(frames, awsMessage("event", "messageStop", `{"stopReason":"`+reason+`"}`),
		awsMessage("event", "metadata", `{"usage":{"inputTokens":100,"cacheReadInputTokens":30,"outputTokens":20,"totalTokens":150}}`))
}

var converseMethod = regexp.MustCompile(`^/v1/model/([^/:]+)/converse-stream$`)

func (bedrock) read(r *http.Request, body []byte) (heard []said, err error) {
	root, path := gjson.ParseBytes(body), converseMethod.FindStringSubmatch(r.URL.EscapedPath())
	switch {
	case path == nil || r.Header.Get("Authorization") != "Bearer "+testKey || !gjson.ValidBytes(body):
		return nil, errors.New("wrong path or key, or no JSON")
	case !strings.Contains(path[1], "claude") && regexp.MustCompile(`"(cachePoint|signature|status|thinking)":`).Match(body):
		return nil, errors.New("the model does not support a field")
	case root.Get(`toolConfig.tools.#(toolSpec.description=="")`).Get("toolSpec.description").Exists():
		return nil, errors.New("a description is empty")
	case strings.Contains(string(body), `"toolUse":`) && root.Get("toolConfig.tools.#").Int() == 0:
		return nil, errors.New("the toolConfig field must be defined when using toolUse")
	}
	for i, m := range root.Get("messages").Array() {
		role := m.Get("role").Str
		if role != []string{"user", "assistant"}[i%2] || m.Get("content.#").Int() == 0 {
			return nil, errors.New("roles do not alternate, or a message is empty")
		}
		for _, union := range m.Get("content").Array() {
			switch kind, b := union.Get("@keys").Raw, union.Get("@values.0"); {
			case kind == `["text"]`:
				heard = append(heard, said{role, "", b.Str})
			case kind == `["reasoningContent"]`:
				heard = append(heard, said{"thinking", "", b.Get("reasoningText.text").Str})
			case kind == `["toolUse"]` && toolUseID.MatchString(b.Get("toolUseId").Str) && toolUseID.MatchString(b.Get("name").Str):
				heard = append(heard, said{"call", b.Get("toolUseId").Str, b.Get("input").Raw})
			case kind == `["toolResult"]`:
				heard = append(heard, said{"result", b.Get("toolUseId").Str, b.Get("content.0.text").Str})
				for _, data := range b.Get(`content.#(image.format=="png")#.image.source.bytes`).Array() {
					heard = append(heard, said{"image", "", data.Str})
				}
			case kind != `["cachePoint"]`:
				return nil, fmt.Errorf("malformed block %s", union.Raw)
			}
		}
	}
	return heard, pairing(heard)
}

func TestBedrockClaude(t *testing.T) {
	frames := []string{
		blockDelta(0, `{"reasoningContent":{"signature":"S1"}}`),
		blockDelta(1, `{"reasoningContent":{"redactedContent":"YQ=="}}`), blockDelta(1, `{"reasoningContent":{"redactedContent":"Yg=="}}`),
	}
	h := serve(t, bedrock{}, setup{id: "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-x-v1:0", model: `"reasoning":true`, reasoning: "low"},
		raw(stream(append(frames, bedrock{}.frames(turn{calls: []call{{"a", "bash", "{}"}}})...)...)))
	reply := reread(t, h.ask(t))
	h.ask(t, reply, providers.ToolResult(reply.Calls()[0], nil, true))
	for path, want := range map[string]string{
		"messages.1.content.#.reasoningContent":        `[{"reasoningText":{"signature":"S1","text":""}},{"redactedContent":"YWI="}]`,
		"additionalModelRequestFields":                 `{"thinking":{"type":"enabled","budget_tokens":2048}}`,
		"[system.1,messages.2.content.1].#.cachePoint": `[{"type":"default"},{"type":"default"}]`,
		"messages.2.content.0.toolResult.status":       `"error"`,
	} {
		if got := h.sent(path); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestBedrockReplaysAMadeUpToolWithNoToolsOnOffer(t *testing.T) {
	h := serve(t, bedrock{}, setup{}, say(bedrock{}, turn{calls: []call{{"a", "no such.tool", "{}"}}}))
	req := request(h.ask(t))
	req.Tools = nil
	if _, err := h.model.Complete(t.Context(), req); err != nil {
		t.Fatal(err)
	}
	wantHeard(t, h, said{"call", "a", "{}"}, said{"result", "a", "No result provided"})
}

func TestBedrockExceptions(t *testing.T) {
	begun := stream(bedrock{}.frames(turn{text: []string{"par"}, end: unfinished})...)
	for exception, kind := range map[string]providers.FailureKind{
		"throttlingException": providers.RateLimited, "validationException": providers.Fatal,
		"modelStreamErrorException": providers.Transient, "serviceUnavailableException": providers.Transient,
	} {
		serve(t, bedrock{}, setup{}, raw(begun+awsMessage("exception", exception, `{"message":"busy"}`))).fail(t, kind, "busy ["+strings.ToUpper(exception[:1])+exception[1:])
	}
	serve(t, bedrock{}, setup{}, status(400, `{"message":"busy"}`, "X-Amzn-Errortype", "ThrottlingException:http://x/")).fail(t, providers.RateLimited, "[ThrottlingException]")
	serve(t, bedrock{}, setup{}, raw(blockDelta(0, `{"new":`+strings.Repeat("[", 12<<20)))).fail(t, providers.Transient, "")
	whole := stream(bedrock{}.frames(turn{text: []string{"right"}})...)
	serve(t, bedrock{}, setup{}, raw(strings.Replace(whole, "right", "wrong", 1))).fail(t, providers.Transient, "checksum")
}
