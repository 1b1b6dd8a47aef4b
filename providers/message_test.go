package providers_test

import (
	"bytes"
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"bot/providers"
)

func TestLinesHaveTheFieldsOfTheirRole(t *testing.T) {
	call := providers.ToolCall("1", "bash", []byte("{\n \"a\": \"<\" }"))
	for want, m := range map[string]*providers.Message{
		`{"role":"user","content":[{"type":"text","text":""}],"timestamp":7}`: providers.User(""),
		`{"role":"toolResult","content":[{"type":"image","data":"cG5n","mimeType":"image/png"}],"toolCallId":"1","toolName":"bash","isError":false,"timestamp":7}`: providers.ToolResult(
			call, []providers.Block{providers.Image([]byte("png"), "image/png")}, false),
		`{"role":"assistant","content":[{"type":"thinking","thinking":""},{"type":"toolCall","id":"1","name":"bash","arguments":{"a":"<"}}],"api":"a","provider":"p","model":"m",` +
			`"usage":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"totalTokens":0,"cost":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"total":0}},"stopReason":"toolUse","timestamp":7}`: providers.Assistant(
			providers.Info{Provider: "p", ID: "m", API: "a"}, []providers.Block{{Type: providers.BlockThinking}, call}, providers.StopToolUse),
	} {
		m.Timestamp = 7
		if got, err := m.Line(); err != nil || string(got) != want+"\n" {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestAnyTurnIsOneLineThatReadsBack(t *testing.T) {
	property := func(text, thinking, signature string, arguments []byte) bool {
		m := providers.Assistant(providers.Info{}, []providers.Block{
			providers.Text(text + "\n"), providers.ToolCall("", "bash", arguments),
			{Type: providers.BlockThinking, Thinking: thinking, ThinkingSignature: signature},
		}, providers.StopToolUse)
		line, err := m.Line()
		var back providers.Message
		return err == nil && bytes.Count(line, []byte("\n")) == 1 && json.Unmarshal(line, &back) == nil && reflect.DeepEqual(m, &back)
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestEncodingsAreMadeOncePerOwner(t *testing.T) {
	message, tool, made := providers.User("a"), &providers.Tool{}, 0
	for _, owner := range []string{"x", "x", "y", "y"} {
		message.Encoded(owner, func(*providers.Message) []byte { made++; return nil })
		tool.Encoded(owner, func(*providers.Tool) []byte { made++; return nil })
	}
	if made != 4 {
		t.Errorf("encoded %d times", made)
	}
}

func TestTheHighestTierPassedPricesTheWholeRequest(t *testing.T) {
	price := &providers.Price{Rates: providers.Rates{Output: 1}, Tiers: []providers.Tier{
		{Rates: providers.Rates{Output: 3}, InputTokensAbove: 200}, {Rates: providers.Rates{Output: 2}, InputTokensAbove: 100},
	}}
	for cached, want := range map[int]float64{99: 1, 100: 2, 200: 3} {
		if got := (providers.Usage{Input: 1, CacheRead: cached, Output: 1e6}).Priced(price).Cost.Total; got != want {
			t.Errorf("a prompt of %d costs %v, want %v", cached+1, got, want)
		}
	}
}
