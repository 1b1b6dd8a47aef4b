package anthropic

import (
	"encoding/json"

	"bot/providers"
	"bot/providers/internal/wire"
)

type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	ToolUseID string  `json:"tool_use_id,omitempty"`
	Content   []block `json:"content,omitempty"`
	IsError   bool    `json:"is_error,omitempty"`

	Source *source `json:"source,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// addTurns appends a history as messages whose roles alternate, joining the
// blocks of neighbours as a turn's results must be. It marks the last block for
// the cache, if that is the user's.
func (m *model) addTurns(body *wire.Body, history []*providers.Message) {
	const user, assistant = `]},{"role":"user","content":[`, `]},{"role":"assistant","content":[`
	var open string
	for message := range wire.Replay(history) {
		next := user
		if message.Role == providers.RoleAssistant {
			next = assistant
		}
		switch open {
		case "":
			body.AddString(next[len("]},"):])
		case next:
			body.AddString(",")
		default:
			body.AddString(next)
		}
		body.Add(message.Encoded(m, m.encode))
		open = next
	}
	if open == user {
		body.MarkCached()
	}
	if open != "" {
		body.AddString("]}")
	}
}

// encode returns a message's blocks, separated by commas.
func (m *model) encode(message *providers.Message) []byte {
	if message.Role == providers.RoleAssistant {
		return wire.Members(m.assistant(message))
	}
	var blocks []block
	for _, b := range m.config.Shown(message) {
		if b.Type == providers.BlockImage {
			blocks = append(blocks, block{Type: "image", Source: &source{"base64", b.MimeType, b.Data}})
		} else {
			blocks = append(blocks, block{Type: "text", Text: b.Text})
		}
	}
	if message.Role == providers.RoleUser {
		return wire.Members(blocks)
	}
	return wire.JSON(&block{Type: "tool_result", ToolUseID: wire.CallID(message.ToolCallID), Content: blocks, IsError: message.IsError})
}

func (m *model) assistant(message *providers.Message) []block {
	own := m.config.Wrote(message)
	blocks := make([]block, 0, len(message.Content))
	for i := range message.Content {
		b := &message.Content[i]
		signed := own && b.ThinkingSignature != ""
		switch {
		case b.Type == providers.BlockToolCall:
			blocks = append(blocks, block{Type: "tool_use", ID: wire.CallID(b.ID), Name: b.Name, Input: b.Arguments})
		case signed && b.Redacted:
			blocks = append(blocks, block{Type: "redacted_thinking", Data: b.ThinkingSignature})
		case signed:
			blocks = append(blocks, block{Type: "thinking", Thinking: &b.Thinking, Signature: b.ThinkingSignature})
		case !b.Redacted && !wire.Blank(b.Text+b.Thinking):
			blocks = append(blocks, block{Type: "text", Text: b.Text + b.Thinking})
		}
	}
	return blocks
}
