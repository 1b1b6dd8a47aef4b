package responses

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bot/providers"
	"bot/providers/internal/wire"
)

// A turn keeps what the API wants back in its blocks' signatures: a thinking
// block has its whole reasoning item, a text its item's label, and a call its
// item's id.

// label identifies a message item.
type label struct {
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
}

type messageItem struct {
	Type string `json:"type"`
	Role string `json:"role"`
	label
	Status  string `json:"status,omitempty"`
	Content any    `json:"content"` // a string or parts
}

type callItem struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type resultItem struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output any    `json:"output"` // a string or parts
}

type part struct {
	Type        string     `json:"type"`
	Text        string     `json:"text,omitempty"`
	Annotations []struct{} `json:"annotations,omitzero"`
	ImageURL    string     `json:"image_url,omitempty"`
	Detail      string     `json:"detail,omitempty"`
}

// encode returns a message's items, separated by commas.
func (m *model) encode(message *providers.Message) []byte {
	switch message.Role {
	case providers.RoleAssistant:
		return wire.Members(m.assistant(message))
	case providers.RoleUser:
		return wire.JSON(&messageItem{Type: "message", Role: "user", Content: m.content(message)})
	}
	return wire.JSON(&resultItem{"function_call_output", wire.CallID(message.ToolCallID), m.content(message)})
}

// content is a string unless there are images: not every host takes parts.
func (m *model) content(message *providers.Message) any {
	var parts []part
	var texts []string
	for _, block := range m.config.Shown(message) {
		if block.Type == providers.BlockImage {
			parts = append(parts, part{Type: "input_image", ImageURL: wire.DataURL(&block), Detail: "auto"})
		} else {
			parts, texts = append(parts, part{Type: "input_text", Text: block.Text}), append(texts, block.Text)
		}
	}
	if len(texts) == len(parts) {
		return strings.Join(texts, "\n")
	}
	return parts
}

// assistant returns a turn's items. The API refuses an item's id without the
// reasoning that led to it, and reasoning that leads to no item.
func (m *model) assistant(turn *providers.Message) []any {
	own := m.config.Wrote(turn)
	whole := own && !slices.ContainsFunc(turn.Content, func(b providers.Block) bool {
		return b.Type == providers.BlockThinking && !replayable(b.ThinkingSignature)
	})
	var items, reasoning []any
	add := func(item any) { items, reasoning = append(append(items, reasoning...), item), nil }
	for i := range turn.Content {
		switch block := &turn.Content[i]; {
		case block.Type == providers.BlockToolCall:
			call := &callItem{"function_call", "", wire.CallID(block.ID), block.Name, string(block.Arguments)}
			if whole {
				call.ID = block.ThoughtSignature
			}
			add(call)
		case block.Type == providers.BlockThinking && whole:
			reasoning = append(reasoning, json.RawMessage(block.ThinkingSignature))
		case block.Type == providers.BlockText && own && block.TextSignature != "":
			add(labelled(block, whole))
		case !block.Redacted && !wire.Blank(block.Text+block.Thinking):
			add(&messageItem{Type: "message", Role: "assistant", Content: block.Text + block.Thinking})
		}
	}
	return items
}

func labelled(text *providers.Block, withID bool) *messageItem {
	item := &messageItem{Type: "message", Role: "assistant", Content: text.Text}
	_ = json.Unmarshal([]byte(text.TextSignature), &item.label) // the text serves without one
	if !withID || item.ID == "" {
		item.ID = ""
		return item
	}
	item.Status, item.Content = "completed", []part{{Type: "output_text", Text: text.Text, Annotations: []struct{}{}}}
	return item
}

// replayable reports whether a reasoning item holds its reasoning. One with
// only an id refers to a stored copy, and nothing is stored.
func replayable(item string) bool {
	return json.Valid([]byte(item)) && (gjson.Get(item, "encrypted_content").Str != "" || gjson.Get(item, "content.#").Int() > 0)
}
