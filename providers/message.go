package providers

import (
	"encoding/json"
	"strings"
	"time"

	"bot/internal/jsonfile"
)

// Role says who wrote a message.
type Role string

// The roles.
const (
	RoleUser       Role = "user"
	RoleAssistant  Role = "assistant"
	RoleToolResult Role = "toolResult"
)

// StopReason says why an assistant's turn ended.
type StopReason string

// The reasons. Complete returns the first three; a session writes the others
// in its transcript for a call that failed or was cancelled.
const (
	StopFinished StopReason = "stop"
	StopLength   StopReason = "length"
	StopToolUse  StopReason = "toolUse"
	StopError    StopReason = "error"
	StopAborted  StopReason = "aborted"
)

// Message is one entry of a conversation, and one line of session.jsonl.
type Message struct {
	Role      Role    `json:"role"`
	Content   []Block `json:"content"`
	Timestamp int64   `json:"timestamp"` // epoch milliseconds

	// Of an assistant:
	API          string     `json:"api"`
	Provider     string     `json:"provider"`
	Model        string     `json:"model"`
	Usage        Usage      `json:"usage"`
	StopReason   StopReason `json:"stopReason"`
	ErrorMessage string     `json:"errorMessage"`

	// Of a tool result:
	ToolCallID string          `json:"toolCallId"`
	ToolName   string          `json:"toolName"`
	IsError    bool            `json:"isError"`
	Details    json.RawMessage `json:"details"` // for the transcript; never sent

	cache encoding
}

// encoding is a message in one model's wire format.
type encoding struct {
	of    *Message // a copy of the message must not inherit it
	owner any
	bytes []byte
}

// User returns a message from the user.
func User(text string) *Message {
	return &Message{Role: RoleUser, Content: []Block{Text(text)}, Timestamp: time.Now().UnixMilli()}
}

// Assistant returns a turn of the given model.
func Assistant(model Info, content []Block, stop StopReason) *Message {
	return &Message{
		Role: RoleAssistant, Content: content, Timestamp: time.Now().UnixMilli(),
		API: model.API, Provider: model.Provider, Model: model.ID, StopReason: stop,
	}
}

// ToolResult returns the answer to a call.
func ToolResult(call Block, content []Block, isError bool) *Message {
	return &Message{
		Role: RoleToolResult, Content: content, Timestamp: time.Now().UnixMilli(),
		ToolCallID: call.ID, ToolName: call.Name, IsError: isError,
	}
}

// Calls returns the message's tool calls in order.
func (m *Message) Calls() []Block {
	var calls []Block
	for i := range m.Content {
		if m.Content[i].Type == BlockToolCall {
			calls = append(calls, m.Content[i])
		}
	}
	return calls
}

// Text returns the message's text blocks, joined by newlines.
func (m *Message) Text() string {
	texts := make([]string, 0, 2)
	for i := range m.Content {
		if block := &m.Content[i]; block.Type == BlockText && block.Text != "" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

const bytesPerToken, tokensPerImage = 4, 1200

// Tokens estimates how much of a model's window the message fills.
func (m *Message) Tokens() int {
	size := 0
	for i := range m.Content {
		block := &m.Content[i]
		size += len(block.Text) + len(block.Thinking) + len(block.Name) + len(block.Arguments)
		if block.Type == BlockImage {
			size += tokensPerImage * bytesPerToken
		}
	}
	return (size + bytesPerToken - 1) / bytesPerToken
}

// Encoded returns encode(m), remembered for as long as the same owner asks.
// It lets a wire encode each message once however often it is sent.
func (m *Message) Encoded(owner any, encode func(*Message) []byte) []byte {
	if m.cache.of != m || m.cache.owner != owner {
		m.cache = encoding{of: m, owner: owner, bytes: encode(m)}
	}
	return m.cache.bytes
}

// line holds the fields that a message's role calls for, empty or not.
type line struct {
	Role    Role        `json:"role"`
	Content []lineBlock `json:"content"`

	API          string     `json:"api,omitempty"`
	Provider     string     `json:"provider,omitempty"`
	Model        string     `json:"model,omitempty"`
	Usage        *Usage     `json:"usage,omitempty"`
	StopReason   StopReason `json:"stopReason,omitempty"`
	ErrorMessage string     `json:"errorMessage,omitempty"`

	ToolCallID string          `json:"toolCallId,omitempty"`
	ToolName   string          `json:"toolName,omitempty"`
	IsError    *bool           `json:"isError,omitempty"`
	Details    json.RawMessage `json:"details,omitempty"`

	Timestamp int64 `json:"timestamp"`
}

type lineBlock struct {
	*Block
	Text     *string `json:"text,omitempty"`
	Thinking *string `json:"thinking,omitempty"`
}

// Line returns the message as one line of session.jsonl, newline included.
// json.Unmarshal reads it back.
func (m *Message) Line() ([]byte, error) {
	l := line{
		Role: m.Role, Content: make([]lineBlock, len(m.Content)), Timestamp: m.Timestamp,
		API: m.API, Provider: m.Provider, Model: m.Model, StopReason: m.StopReason, ErrorMessage: m.ErrorMessage,
		ToolCallID: m.ToolCallID, ToolName: m.ToolName, Details: m.Details,
	}
	switch m.Role {
	case RoleAssistant:
		l.Usage = &m.Usage
	case RoleToolResult:
		l.IsError = &m.IsError
	}
	for i := range m.Content {
		block := &m.Content[i]
		l.Content[i].Block = block
		switch block.Type {
		case BlockText:
			l.Content[i].Text = &block.Text
		case BlockThinking:
			l.Content[i].Thinking = &block.Thinking
		}
	}
	return jsonfile.Line(&l)
}

// MarshalJSON gives the same object as Line.
func (m *Message) MarshalJSON() ([]byte, error) { return m.Line() }
