package bedrock

import (
	"encoding/json"
	"strings"

	"bot/providers"
	"bot/providers/internal/wire"
)

// block is a union: exactly one field is set.
type block struct {
	Text      string      `json:"text,omitempty"`
	Image     *image      `json:"image,omitempty"`
	Call      *toolUse    `json:"toolUse,omitempty"`
	Result    *toolResult `json:"toolResult,omitempty"`
	Reasoning *reasoning  `json:"reasoningContent,omitempty"`
}

type image struct {
	Format string `json:"format"`
	Source struct {
		Bytes []byte `json:"bytes"`
	} `json:"source"`
}

type toolUse struct {
	ID    string          `json:"toolUseId"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

type toolResult struct {
	ID      string  `json:"toolUseId"`
	Content []block `json:"content"`
	Status  string  `json:"status,omitempty"`
}

type reasoning struct {
	Text     *reasoningText `json:"reasoningText,omitempty"`
	Redacted string         `json:"redactedContent,omitempty"` // base64
}

type reasoningText struct {
	Text      string `json:"text"`
	Signature string `json:"signature,omitempty"`
}

func encodeTool(tool *providers.Tool) []byte {
	var spec struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Schema      struct {
			JSON json.RawMessage `json:"json"`
		} `json:"inputSchema"`
	}
	spec.Name, spec.Description, spec.Schema.JSON = tool.Name, tool.Description, wire.Schema(tool)
	return []byte(`{"toolSpec":` + string(wire.JSON(&spec)) + "}")
}

// encode returns a message's blocks, separated by commas.
func (m *model) encode(message *providers.Message) []byte {
	if message.Role == providers.RoleAssistant {
		return wire.Members(m.assistant(message))
	}
	var blocks []block
	for _, b := range m.config.Shown(message) {
		if b.Type != providers.BlockImage {
			blocks = append(blocks, block{Text: b.Text})
			continue
		}
		picture := &image{Format: strings.TrimPrefix(b.MimeType, "image/")}
		picture.Source.Bytes = b.Data
		blocks = append(blocks, block{Image: picture})
	}
	if message.Role == providers.RoleUser {
		return wire.Members(blocks)
	}
	result := &toolResult{ID: wire.CallID(message.ToolCallID), Content: blocks}
	if message.IsError && m.claude { // most other models refuse the field
		result.Status = "error"
	}
	return wire.JSON(&block{Result: result})
}

func (m *model) assistant(message *providers.Message) []block {
	own := m.config.Wrote(message)
	blocks := make([]block, 0, len(message.Content))
	for i := range message.Content {
		b := &message.Content[i]
		signed := own && b.ThinkingSignature != ""
		switch {
		case b.Type == providers.BlockToolCall:
			blocks = append(blocks, block{Call: &toolUse{wire.CallID(b.ID), toolName(b.Name), b.Arguments}})
		case signed && b.Redacted:
			blocks = append(blocks, block{Reasoning: &reasoning{Redacted: b.ThinkingSignature}})
		case signed && m.claude:
			blocks = append(blocks, block{Reasoning: &reasoning{Text: &reasoningText{b.Thinking, b.ThinkingSignature}}})
		case own && !m.claude && !wire.Blank(b.Thinking):
			blocks = append(blocks, block{Reasoning: &reasoning{Text: &reasoningText{Text: b.Thinking}}})
		case !b.Redacted && !wire.Blank(b.Text+b.Thinking):
			blocks = append(blocks, block{Text: b.Text + b.Thinking})
		}
	}
	return blocks
}

// toolName keeps a name that a model made up from having every later request
// refused: names in a history must have the form of an id.
func toolName(name string) string { return wire.CallID(name) }
