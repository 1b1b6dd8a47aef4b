//go:build !race

// The official SDKs referee the suite: our requests must fit their types, and
// their clients must understand our hosts. They are too slow to build with -race.

package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/openai/openai-go/v3/option"
	openai "github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"bot/providers"
)

func init() {
	conformers[responses{}.api()], conformers[azure{}.api()] = fitsOpenAI, fitsOpenAI
	conformers[gemini{}.api()], conformers[vertex{}.api()] = fitsGenAI, fitsGenAI
}

func sameJSON(ours, theirs []byte) error {
	var a, b any
	if err := errors.Join(json.Unmarshal(ours, &a), json.Unmarshal(theirs, &b)); err != nil || reflect.DeepEqual(a, b) {
		return err
	}
	return fmt.Errorf("we send\n%s\nand the SDK\n%s", ours, theirs)
}

// survives checks that the SDK's type T loses and adds nothing.
func survives[T any](ours string) error {
	var typed T
	if err := json.Unmarshal([]byte(ours), &typed); err != nil {
		return err
	}
	theirs, err := json.Marshal(typed)
	return errors.Join(err, sameJSON([]byte(ours), theirs))
}

func fitsOpenAI(body []byte) error {
	root := gjson.ParseBytes(body)
	var fields []string
	for name, value := range root.Map() {
		if name != "stream" && name != "input" { // the SDK adds the one, and cannot tell the other's kinds of message apart
			fields = append(fields, quote(name)+":"+value.Raw)
		}
	}
	err := survives[openai.ResponseNewParams]("{" + strings.Join(fields, ",") + "}")
	for _, item := range root.Get("input").Array() {
		switch {
		case item.Get("status").Exists():
			err = errors.Join(err, survives[openai.ResponseOutputMessageParam](item.Raw))
		case item.Get("role").Exists():
			err = errors.Join(err, survives[openai.EasyInputMessageParam](item.Raw))
		default:
			err = errors.Join(err, survives[openai.ResponseInputItemUnionParam](item.Raw))
		}
	}
	return err
}

func fitsGenAI(body []byte) error {
	// The SDK takes a signature for standard base64, which Google's stand-in is not.
	decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(body, []byte("skip_thought_signature_validator"), nil)))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&struct {
		Contents          []genai.Content
		SystemInstruction genai.Content
		Tools             []genai.Tool
		GenerationConfig  genai.GenerationConfig
	}{})
}

var sample = turn{thinking: "hm", text: []string{"a", "b"}, calls: []call{{"c", "bash", `{"n":1}`}}, end: calledTools}

// plainHost plays the sample, and keeps the body of the request.
func plainHost(t *testing.T, d dialect) (*httptest.Server, *[]byte) {
	var body []byte
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ = io.ReadAll(r.Body)
		say(d, sample)(w, r)
	}))
	t.Cleanup(server.Close)
	return server, &body
}

func wantUnderstood(t *testing.T, got string, err error) {
	t.Helper()
	if got != `hmab bash{"n":1} 30` || err != nil {
		t.Errorf("the SDK read %q, %v", got, err)
	}
}

func TestOpenAIUnderstandsOurHost(t *testing.T) {
	server, _ := plainHost(t, responses{})
	service := openai.NewResponseService(option.WithBaseURL(server.URL), option.WithHTTPClient(server.Client()))
	events, got := service.NewStreaming(t.Context(), openai.ResponseNewParams{}), ""
	for events.Next() {
		switch e := events.Current().AsAny().(type) {
		case openai.ResponseReasoningSummaryTextDeltaEvent:
			got += e.Delta
		case openai.ResponseTextDeltaEvent:
			got += e.Delta
		case openai.ResponseOutputItemDoneEvent:
			if call, ok := e.Item.AsAny().(openai.ResponseFunctionToolCall); ok {
				got += " " + call.Name + call.Arguments
			}
		case openai.ResponseCompletedEvent:
			got += fmt.Sprint(" ", e.Response.Usage.InputTokensDetails.CachedTokens)
		}
	}
	wantUnderstood(t, got, events.Err())
}

func TestGenAIUnderstandsOurHost(t *testing.T) {
	server, _ := plainHost(t, gemini{})
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: testKey, HTTPClient: server.Client(), HTTPOptions: genai.HTTPOptions{BaseURL: server.URL},
	})
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for chunk, err := range client.Models.GenerateContentStream(t.Context(), "m", genai.Text("go"), nil) {
		if err != nil {
			t.Fatal(err)
		}
		got.WriteString(chunk.Candidates[0].Content.Parts[0].Text)
		for _, call := range chunk.FunctionCalls() {
			arguments, _ := json.Marshal(call.Args)
			got.WriteString(" " + call.Name + string(arguments))
		}
		if chunk.Candidates[0].FinishReason == genai.FinishReasonStop {
			fmt.Fprint(&got, " ", chunk.UsageMetadata.CachedContentTokenCount)
		}
	}
	wantUnderstood(t, got.String(), nil)
}

func TestBedrockRuntimeSendsWhatWeDoAndUnderstandsOurHost(t *testing.T) {
	h := serve(t, bedrock{}, setup{id: "claude", model: `"input":["image"]`}, say(bedrock{}, sample))
	reply := h.ask(t)
	h.ask(t, reply, providers.ToolResult(reply.Calls()[0], []providers.Block{providers.Text("no"), providers.Image([]byte("png"), "image/png")}, true))

	server, theirs := plainHost(t, bedrock{})
	output, err := bedrockruntime.New(bedrockruntime.Options{
		Region: "us-east-1", BaseEndpoint: &server.URL, HTTPClient: server.Client(), Credentials: credentials.NewStaticCredentialsProvider("a", "b", ""),
	}).ConverseStream(t.Context(), sampleConversation())
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for event := range output.GetStream().Events() {
		got.WriteString(converseText(event))
	}
	wantUnderstood(t, got.String(), errors.Join(output.GetStream().Close(), sameJSON([]byte(h.bodies[1]), *theirs)))
}

func converseText(event types.ConverseStreamOutput) string {
	switch e := event.(type) {
	case *types.ConverseStreamOutputMemberContentBlockStart:
		if call, ok := e.Value.Start.(*types.ContentBlockStartMemberToolUse); ok {
			return " " + *call.Value.Name
		}
	case *types.ConverseStreamOutputMemberMetadata:
		return fmt.Sprint(" ", *e.Value.Usage.CacheReadInputTokens)
	case *types.ConverseStreamOutputMemberContentBlockDelta:
		switch delta := e.Value.Delta.(type) {
		case *types.ContentBlockDeltaMemberText:
			return delta.Value
		case *types.ContentBlockDeltaMemberToolUse:
			return *delta.Value.Input
		case *types.ContentBlockDeltaMemberReasoningContent:
			if thought, ok := delta.Value.(*types.ReasoningContentBlockDeltaMemberText); ok {
				return thought.Value
			}
		}
	}
	return ""
}

func sampleConversation() *bedrockruntime.ConverseStreamInput {
	object := func(text string) document.Interface { return document.NewLazyDocument(gjson.Parse(text).Value()) }
	tool := func(name string, description *string, schema string) types.Tool {
		return &types.ToolMemberToolSpec{Value: types.ToolSpecification{
			Name: &name, Description: description, InputSchema: &types.ToolInputSchemaMemberJson{Value: object(schema)},
		}}
	}
	cache := types.CachePointBlock{Type: types.CachePointTypeDefault}
	return &bedrockruntime.ConverseStreamInput{
		ModelId: new("claude"), InferenceConfig: &types.InferenceConfiguration{MaxTokens: aws.Int32(16384)},
		System: []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: "Be brief."}, &types.SystemContentBlockMemberCachePoint{Value: cache}},
		ToolConfig: &types.ToolConfiguration{Tools: []types.Tool{
			tool("bash", &bash.Description, `{"type":"object"}`), tool("clean-temp", nil, `{"type":"object","properties":{}}`),
		}},
		Messages: []types.Message{
			{Role: "user", Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: "go"}}},
			{Role: "assistant", Content: []types.ContentBlock{
				&types.ContentBlockMemberReasoningContent{Value: &types.ReasoningContentBlockMemberReasoningText{
					Value: types.ReasoningTextBlock{Text: new("hm"), Signature: new("S")},
				}},
				&types.ContentBlockMemberText{Value: "ab"},
				&types.ContentBlockMemberToolUse{Value: types.ToolUseBlock{ToolUseId: new("c"), Name: new("bash"), Input: object(`{"n":1}`)}},
			}},
			{Role: "user", Content: []types.ContentBlock{
				&types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{ToolUseId: new("c"), Status: types.ToolResultStatusError, Content: []types.ToolResultContentBlock{
					&types.ToolResultContentBlockMemberText{Value: "no"},
					&types.ToolResultContentBlockMemberImage{Value: types.ImageBlock{Format: types.ImageFormatPng, Source: &types.ImageSourceMemberBytes{Value: []byte("png")}}},
				}}},
				&types.ContentBlockMemberCachePoint{Value: cache},
			}},
		},
	}
}
