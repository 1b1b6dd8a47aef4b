package completions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"bot/providers"
	"bot/providers/internal/wire"
)

// The fields that hosts stream thinking in. A thinking block's signature is the
// name of its field, or else the host's reasoning_details array.
const (
	reasoningContent = "reasoning_content"
	reasoning        = "reasoning"
	reasoningText    = "reasoning_text"
	thinkingPart     = "thinking" // no field, but a type of part in the content
)

type entry struct {
	Role       string `json:"role"`
	ToolCallID string `json:"tool_call_id,omitempty"`
	Name       string `json:"name,omitempty"`

	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	Reasoning        *string         `json:"reasoning,omitempty"`
	ReasoningText    *string         `json:"reasoning_text,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []toolCall      `json:"tool_calls,omitempty"`

	// Content is a string, parts, or nil beside calls. It comes last so that a
	// cache marker can join its last part.
	Content any `json:"content"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Thinking []part `json:"thinking,omitempty"`
}

// encode returns a message's entry. A result's images follow on a second line.
func (m *model) encode(message *providers.Message) []byte {
	if message.Role == providers.RoleAssistant {
		return wire.JSON(m.assistant(message))
	}
	var texts []string
	var images []part
	for _, block := range m.config.Shown(message) {
		if block.Type != providers.BlockImage {
			texts = append(texts, block.Text)
			continue
		}
		image := part{Type: "image_url"}
		image.Image.URL = wire.DataURL(&block)
		images = append(images, image)
	}
	said := cmp.Or(strings.Join(texts, "\n"), "(see the attached image)")
	e := entry{Role: "user", Content: said}
	if message.Role == providers.RoleUser {
		if m.marked || len(images) > 0 {
			e.Content = append([]part{{Type: "text", Text: said}}, images...)
		}
		return wire.JSON(&e)
	}
	e.Role, e.ToolCallID = "tool", m.callID(message.ToolCallID)
	if m.config.Compat.RequiresToolResultName {
		e.Name = message.ToolName
	}
	if m.marked {
		e.Content = []part{{Type: "text", Text: said}}
	}
	if len(images) == 0 {
		return wire.JSON(&e)
	}
	return append(append(wire.JSON(&e), '\n'), wire.Members(images)...)
}

// splitEntry parts what encode returned, searching only where an image can be.
func splitEntry(message *providers.Message, encoded []byte) (entry, images []byte) {
	for i := range message.Content {
		if message.Content[i].Type == providers.BlockImage {
			entry, images, _ = bytes.Cut(encoded, []byte("\n"))
			return entry, images
		}
	}
	return encoded, nil
}

func (m *model) assistant(message *providers.Message) *entry {
	e := &entry{Role: "assistant"}
	own := m.config.Wrote(message)
	var texts []string
	var thoughts []part
	for i := range message.Content {
		switch block := &message.Content[i]; {
		case block.Type == providers.BlockToolCall:
			call := toolCall{ID: m.callID(block.ID), Type: "function"}
			call.Function.Name, call.Function.Arguments = block.Name, string(block.Arguments)
			if own {
				call.ExtraContent = block.ExtraContent
			}
			e.ToolCalls = append(e.ToolCalls, call)
		case block.Type == providers.BlockThinking && own && (m.mistral || block.ThinkingSignature == thinkingPart):
			if block.Thinking != "" {
				thoughts = append(thoughts, part{Type: thinkingPart, Thinking: []part{{Type: "text", Text: block.Thinking}}})
			}
		case block.Type == providers.BlockThinking && own && !m.config.Compat.RequiresThinkingAsText:
			e.setThinking(block)
		case !block.Redacted && !wire.Blank(block.Text+block.Thinking):
			texts = append(texts, block.Text+block.Thinking)
		}
	}
	switch said := strings.Join(texts, "\n\n"); {
	case thoughts != nil && said != "":
		e.Content = slices.Concat(thoughts, []part{{Type: "text", Text: said}})
	case thoughts != nil:
		e.Content = thoughts
	case said != "":
		e.Content = said
	}
	if e.ReasoningContent == nil && m.config.Compat.RequiresReasoningContent {
		e.ReasoningContent = new(string)
	}
	return e
}

func (e *entry) setThinking(block *providers.Block) {
	switch signature := block.ThinkingSignature; {
	case signature == reasoning:
		e.Reasoning = &block.Thinking
	case signature == reasoningText:
		e.ReasoningText = &block.Thinking
	case strings.HasPrefix(signature, "[") && json.Valid([]byte(signature)):
		e.ReasoningDetails = json.RawMessage(signature)
	default:
		e.ReasoningContent = &block.Thinking
	}
}
