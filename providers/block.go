package providers

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"strings"
)

// BlockType tells which fields of a Block apply.
type BlockType string

// The types of block.
const (
	BlockText     BlockType = "text"
	BlockThinking BlockType = "thinking"
	BlockToolCall BlockType = "toolCall"
	BlockImage    BlockType = "image"
)

// Block is one part of a message.
type Block struct {
	Type BlockType `json:"type"`

	Text          string `json:"text,omitempty"`
	TextSignature string `json:"textSignature,omitempty"`

	Thinking string `json:"thinking,omitempty"`
	// ThinkingSignature is whatever the wire needs to replay the thinking.
	ThinkingSignature string `json:"thinkingSignature,omitempty"`
	Redacted          bool   `json:"redacted,omitempty"`

	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"` // always an object
	// Malformed says what was wrong with the arguments the model sent. Such a
	// call must not run.
	Malformed        string `json:"malformed,omitempty"`
	ThoughtSignature string `json:"thoughtSignature,omitempty"`
	// ExtraContent is a host's own addition to a call, which it wants back.
	ExtraContent json.RawMessage `json:"extraContent,omitempty"`

	Data     []byte `json:"data,omitempty"`
	MimeType string `json:"mimeType,omitempty"`
}

// Text returns a text block.
func Text(s string) Block { return Block{Type: BlockText, Text: s} }

// Image returns an image block holding an image file's bytes.
func Image(data []byte, mime string) Block {
	return Block{Type: BlockImage, Data: data, MimeType: mime}
}

// ToolCall returns a call as a model sent it, with an id made up if it had
// none. Arguments that are absent, null or malformed become {}.
func ToolCall(id, name string, arguments []byte) Block {
	if id == "" {
		id = NewCallID()
	}
	call := Block{Type: BlockToolCall, ID: id, Name: name, Arguments: json.RawMessage("{}")}
	arguments = bytes.TrimSpace(arguments)
	if len(arguments) == 0 || string(arguments) == "null" {
		return call
	}
	var compact bytes.Buffer
	switch err := json.Compact(&compact, bytes.ToValidUTF8(arguments, []byte("\uFFFD"))); {
	case err != nil:
		call.Malformed = "the arguments are not valid JSON: " + err.Error()
	case arguments[0] != '{':
		call.Malformed = "the arguments are not a JSON object"
	default:
		call.Arguments = compact.Bytes()
	}
	return call
}

// NewCallID makes up a tool call id that every wire accepts.
func NewCallID() string { return "call_" + strings.ToLower(rand.Text()[:16]) }
