package contract

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"bot/providers"
)

// reread passes a message through its transcript line.
func reread(t *testing.T, m *providers.Message) *providers.Message {
	t.Helper()
	line, err := m.Line()
	if err != nil {
		t.Fatal(err)
	}
	var back providers.Message
	if err := json.Unmarshal(line, &back); err != nil {
		t.Fatal(err)
	}
	return &back
}

// numbered replaces ids by their order, since a wire may have to respell them.
func numbered(conversation []said) []said {
	conversation = slices.Clone(conversation)
	numbers := map[string]string{"": ""}
	for i, s := range conversation {
		if _, known := numbers[s.id]; !known {
			numbers[s.id] = strconv.Itoa(len(numbers))
		}
		conversation[i].id = numbers[s.id]
	}
	return conversation
}

func wantHeard(t *testing.T, h *host, want ...said) {
	t.Helper()
	if got := h.lastHeard(); !slices.Equal(numbered(got), numbered(want)) {
		t.Errorf("the host heard\n%q, want\n%q", got, want)
	}
}

func TestTurnAndItsReplay(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		h := serve(t, d, setup{model: `"cost":{"input":1,"output":5,"cacheRead":0.1}`},
			say(d, turn{thinking: "hm", text: []string{"hé", "<🙂>\n"}, calls: []call{{"a", "bash", `{"command": "ls"}`}}, end: calledTools}))
		reply := h.ask(t)
		if u := reply.Usage; u.Input != 100 || u.CacheRead != 30 || u.Output != 20 || u.TotalTokens != 150 || math.Abs(u.Cost.Total-203e-6) > 1e-12 {
			t.Errorf("usage is %+v", u)
		}
		if reply.StopReason != providers.StopToolUse || reply.API != d.api() || reply.Provider != "p" || reply.Model != "m" {
			t.Errorf("reply is %+v", reply)
		}
		h.ask(t, reply, result(reply.Calls()[0], "a\x00b\xff"), providers.User("mend it"))
		wantHeard(t, h, said{"thinking", "", "hm"}, said{"assistant", "", "hé<🙂>\n"}, said{"call", "a", `{"command":"ls"}`},
			said{"result", "a", "a\x00b\uFFFD"}, said{"user", "", "mend it"})
		if n := h.connections.Load(); n != 1 {
			t.Errorf("two turns took %d connections", n)
		}
	})
}

func TestStopReasonFollowsCalls(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		for want, answer := range map[providers.StopReason]turn{
			providers.StopToolUse:  {calls: []call{{"a", "bash", "{}"}}, end: stopped},
			providers.StopFinished: {end: calledTools},
			providers.StopLength:   {calls: []call{{"a", "write", `{"content":"hal`}}, end: truncated},
		} {
			if got := serve(t, d, setup{}, say(d, answer)).ask(t).StopReason; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		failure := serve(t, d, setup{}, say(d, turn{text: []string{"a"}, end: filtered})).fail(t, providers.Fatal, "stopped the reply")
		if failure.Usage.TotalTokens != 150 {
			t.Errorf("a stopped reply is still paid for, but its usage is %+v", failure.Usage)
		}
	})
}

func TestRepeatedMissingAndOddIDs(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		for _, id := range []string{"c0", "", "functions.bash:0"} {
			h := serve(t, d, setup{}, say(d, turn{calls: []call{{id, "bash", "{}"}}}))
			var history []*providers.Message
			for i := range 4 {
				reply := h.ask(t, history...)
				history = append(history, reply, result(reply.Calls()[0], strconv.Itoa(i)))
			}
			heard := h.lastHeard()
			for i := range 3 {
				if want := (said{"result", heard[2*i].id, strconv.Itoa(i)}); heard[2*i+1] != want {
					t.Errorf("id %q: heard %q", id, heard)
				}
			}
		}
	})
}

func TestArgumentsAreAlwaysAnObject(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		for arguments, malformed := range map[string]bool{``: false, `null`: false, `{"command":"ls",}`: true, `[1]`: true, `{}{}`: true, `"{}"`: true} {
			h := serve(t, d, setup{}, say(d, turn{calls: []call{{"a", "bash", arguments}}}))
			reply := h.ask(t)
			if calls := reply.Calls(); len(calls) != 1 || calls[0].Malformed != "" != malformed {
				t.Errorf("%s: got %+v", arguments, calls)
			}
			h.ask(t, reply, result(reply.Calls()[0], "no"))
			wantHeard(t, h, said{"call", "a", "{}"}, said{"result", "a", "no"})
		}
	})
}

func TestNothingEmptyOrFailedIsReplayed(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		h := serve(t, d, setup{}, say(d, turn{thinking: "hm"}), say(d, turn{}), say(d, turn{text: []string{" \n"}}),
			say(d, turn{calls: []call{{"a", "bash", "{}"}, {"b", "bash", "{}"}, {"c", "", "{}"}}}))
		thought, bare, blank, called := h.ask(t), h.ask(t), h.ask(t), h.ask(t)
		lost := providers.ToolCall("x", "bash", nil)
		failed := providers.Assistant(h.model.Info(), []providers.Block{providers.Text("par"), lost}, providers.StopError)
		h.ask(t, thought, providers.User("write it"), bare, blank, failed, result(lost, "?"), called,
			result(called.Calls()[0], ""), providers.ToolResult(called.Calls()[1], nil, true), providers.User(""))
		wantHeard(t, h, said{"user", "", "write it"}, said{"call", "a", "{}"}, said{"call", "b", "{}"}, said{"call", "c", "{}"},
			said{"result", "a", "(no output)"}, said{"result", "b", "(no output)"}, said{"result", "c", "No result provided"},
			said{"user", "", "(empty)"})
	})
}

func TestAnotherModelsThinkingGoesAsText(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		h := serve(t, d, setup{}, say(d, turn{}))
		h.ask(t, providers.Assistant(providers.Info{ID: "other"}, []providers.Block{
			{Type: providers.BlockThinking, Thinking: "hm", ThinkingSignature: "S"},
			{Type: providers.BlockThinking, ThinkingSignature: "Z", Redacted: true}, providers.ToolCall("a", "bash", nil),
		}, providers.StopToolUse))
		wantHeard(t, h, said{"assistant", "", "hm"}, said{"call", "a", "{}"}, said{"result", "a", "No result provided"})
	})
}

func TestImages(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		for input, seen := range map[string]bool{`["text","image"]`: true, `["text"]`: false} {
			h := serve(t, d, setup{model: `"input":` + input}, say(d, turn{calls: []call{{"a", "read", "{}"}, {"b", "read", "{}"}}}))
			reply := h.ask(t)
			picture := []providers.Block{providers.Text("a.png"), providers.Image([]byte("png"), "image/png")}
			h.ask(t, reply, providers.ToolResult(reply.Calls()[0], picture, false), result(reply.Calls()[1], "ok"))
			if slices.Contains(h.lastHeard(), said{"image", "", "cG5n"}) != seen || strings.Contains(h.bodies[1], "cannot see images") == seen {
				t.Errorf("input %s: %s", input, h.bodies[1])
			}
		}
	})
}

func TestAChangedCopyIsEncodedAfresh(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		h := serve(t, d, setup{}, say(d, turn{}))
		long := providers.User("long")
		h.ask(t, long)
		short := *long
		short.Content = []providers.Block{providers.Text("short")}
		h.ask(t, &short)
		wantHeard(t, h, said{"user", "", "short"})
	})
}

func TestOutputCapShrinksWithTheWindow(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		h := serve(t, d, setup{model: `"contextWindow":30000,"compat":{"maxTokensField":"max_tokens"}`}, say(d, turn{}))
		for tokens, want := range map[int]string{0: "16384", 20_000: "5894", 40_000: "2048"} {
			h.ask(t, providers.User(strings.Repeat("abcd", tokens)))
			if got := h.sent("[max_tokens,max_output_tokens,generationConfig.maxOutputTokens,inferenceConfig.maxTokens].0"); got != want {
				t.Errorf("after %d tokens the cap is %s, want %s", tokens, got, want)
			}
		}
	})
}

func TestConcurrentSessionsKeepToThemselves(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		h := serve(t, d, setup{}, say(d, turn{}))
		var sessions sync.WaitGroup
		for i := range 32 {
			sessions.Go(func() {
				req := request(providers.User(fmt.Sprintf("<%d>", i)))
				req.System = fmt.Sprintf("<%d>", i)
				if _, err := h.model.Complete(t.Context(), req); err != nil {
					t.Error(err)
				}
			})
		}
		sessions.Wait()
		for i, body := range h.bodies {
			if strings.Count(body, h.heard[i][1].text) != 2 {
				t.Errorf("mixed up: %s", body)
			}
		}
	})
}
