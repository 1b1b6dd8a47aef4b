package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"bot/internal/text"
	"bot/providers"
)

// Hosts refuse empty content, so these stand in for it.
const (
	noOutput = "(no output)"
	noText   = "(empty)"
	noImage  = "(image left out: this model cannot see images)"
	noResult = "No result provided"
)

// Replay yields the history as hosts accept it: without failed or empty turns,
// and with exactly one result after each call.
func Replay(history []*providers.Message) iter.Seq[*providers.Message] {
	return func(yield func(*providers.Message) bool) {
		var unanswered []*providers.Block
		answerRest := func() bool {
			for _, call := range unanswered {
				if !yield(providers.ToolResult(*call, []providers.Block{providers.Text(noResult)}, true)) {
					return false
				}
			}
			unanswered = unanswered[:0]
			return true
		}
		for _, m := range history {
			switch {
			case m.Role == providers.RoleToolResult:
				i := slices.IndexFunc(unanswered, func(call *providers.Block) bool { return call.ID == m.ToolCallID })
				if i < 0 {
					continue
				}
				unanswered = slices.Delete(unanswered, i, i+1)
			case m.Role == providers.RoleAssistant && !worthReplaying(m):
				continue
			case !answerRest():
				return
			}
			unanswered = appendCalls(unanswered, m)
			if !yield(m) {
				return
			}
		}
		answerRest()
	}
}

func appendCalls(calls []*providers.Block, m *providers.Message) []*providers.Block {
	for i := range m.Content {
		if m.Content[i].Type == providers.BlockToolCall {
			calls = append(calls, &m.Content[i])
		}
	}
	return calls
}

func worthReplaying(m *providers.Message) bool {
	if m.StopReason == providers.StopError || m.StopReason == providers.StopAborted {
		return false
	}
	for i := range m.Content {
		if block := &m.Content[i]; block.Type == providers.BlockToolCall || !Blank(block.Text) {
			return true
		}
	}
	return false
}

// Blank reports whether a host would take s for empty.
func Blank(s string) bool { return strings.TrimSpace(s) == "" }

// Wrote reports whether m came from this model. Signatures mean nothing to another.
func (c *Config) Wrote(m *providers.Message) bool {
	return m.API == c.API && m.Provider == c.Provider && m.Model == c.ID
}

// Shown returns what this model gets of a user's message or a tool's result:
// text that is not blank and images it can see, and never nothing.
func (c *Config) Shown(m *providers.Message) []providers.Block {
	shown := make([]providers.Block, 0, len(m.Content))
	for _, block := range m.Content {
		switch {
		case block.Type == providers.BlockImage && !c.Images:
			shown = append(shown, providers.Text(noImage))
		case block.Type == providers.BlockImage || !Blank(block.Text):
			shown = append(shown, block)
		}
	}
	switch {
	case len(shown) > 0:
		return shown
	case m.Role == providers.RoleToolResult:
		return append(shown, providers.Text(noOutput))
	}
	return append(shown, providers.Text(noText))
}

// Schema returns a tool's parameters, which hosts want even when there are none.
func Schema(tool *providers.Tool) json.RawMessage {
	if len(tool.Parameters) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return tool.Parameters
}

// OutputCap is the most a reply may hold without passing the model's window.
func (c *Config) OutputCap(req *providers.Request) int {
	const margin, least = 4096, 2048
	estimated := req.Preamble()
	counted := estimated
	for _, m := range req.Messages {
		tokens := m.Tokens()
		estimated += tokens
		counted += tokens
		if m.Usage.TotalTokens > 0 {
			counted = m.Usage.TotalTokens
		}
	}
	// The host's count is the better one, unless the history has since been cut.
	used := max(estimated, min(counted, 2*estimated))
	return min(c.MaxTokens, max(c.ContextWindow-used-margin, least))
}

// CallID returns id, or a stand-in if it has a form that some APIs refuse.
func CallID(id string) string {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if len(id) <= 64 && strings.Trim(id, allowed) == "" {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:12])
}

// DataURL returns an image block as a URL.
func DataURL(image *providers.Block) string {
	return "data:" + image.MimeType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// CacheKey names a session to OpenAI's prompt cache.
func CacheKey(session string) string {
	const longest = 64
	return text.Suffix(session, longest)
}

// distinguishCalls renames calls whose id the conversation already holds: some
// hosts give every call the same id, and others refuse a history that does.
func distinguishCalls(content []providers.Block, history []*providers.Message) {
	for i := range content {
		call := &content[i]
		if call.Type != providers.BlockToolCall {
			continue
		}
		taken := slices.ContainsFunc(history, func(m *providers.Message) bool { return holdsID(m.Content, call.ID) })
		if taken || holdsID(content[:i], call.ID) {
			call.ID = providers.NewCallID()
		}
	}
}

func holdsID(content []providers.Block, id string) bool {
	for i := range content {
		if content[i].ID == id {
			return true
		}
	}
	return false
}
