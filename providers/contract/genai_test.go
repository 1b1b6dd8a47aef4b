//go:build !race

// Gemini's wire is not built on its SDK, so that referees the suite: our requests
// must fit its types, and its client must understand our host. It is too slow to
// build with -race.

package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/genai"
)

func init() {
	conformers[gemini{}.api()], conformers[vertex{}.api()] = fitsGenAI, fitsGenAI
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

func TestGenAIUnderstandsOurHost(t *testing.T) {
	server := httptest.NewServer(say(gemini{}, turn{thinking: "hm", text: []string{"a", "b"}, calls: []call{{"c", "bash", `{"n":1}`}}, end: calledTools}))
	defer server.Close()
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
	if got.String() != `hmab bash{"n":1} 30` {
		t.Errorf("the SDK read %q", &got)
	}
}
