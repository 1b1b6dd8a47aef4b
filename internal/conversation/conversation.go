// Package conversation is what a session sends its model, kept within the
// model's window. The transcript on disk is apart from it, and stays whole.
package conversation

import (
	"slices"

	"bot/internal/prompt"
	"bot/internal/text"
	"bot/providers"
)

const (
	reserve       = 16_384 // tokens left free for the reply
	recent        = 20_000 // tokens of the latest work that compaction keeps
	bytesPerToken = 4
	stubBytes     = 300  // what is left of an old result
	stubTokens    = 150  // a result no larger is not worth shrinking
	quotedBytes   = 4000 // of each block that a summary is made from
)

// Conversation is a session's messages. The first, which gives the task's
// input, is never dropped; the instruction is in the system prompt.
type Conversation struct {
	messages []*providers.Message
	summary  *providers.Message // the latest, or nil
	fixed    int                // tokens of the system prompt and tools
	tokens   int                // as the provider last counted, plus an estimate of what followed
	learned  int                // a size that the provider refused, or 0
}

// New returns an empty conversation for a system prompt and tools.
func New(system string, tools []*providers.Tool) Conversation {
	bytes := len(system)
	for _, tool := range tools {
		bytes += len(tool.Description) + len(tool.Parameters)
	}
	return Conversation{fixed: bytes / bytesPerToken, tokens: bytes / bytesPerToken}
}

// Messages are those to send. Later changes leave the slice as it is.
func (c *Conversation) Messages() []*providers.Message { return c.messages }

// Tokens is how much of the window is in use.
func (c *Conversation) Tokens() int { return c.tokens }

// Add appends a message. Some hosts count too little, so the estimate is a floor.
func (c *Conversation) Add(message *providers.Message) {
	c.messages = append(c.messages, message)
	c.tokens = max(c.tokens+message.Tokens(), message.Usage.TotalTokens)
}

// Overflowed notes that the provider refused the conversation at its present size.
func (c *Conversation) Overflowed() { c.learned = c.tokens }

// Forget drops what was learned of one model's window, for another model.
func (c *Conversation) Forget() { c.learned = 0 }

// Full reports that the next request should be made smaller first.
func (c *Conversation) Full(window int) bool { return c.tokens > c.room(window) }

func (c *Conversation) room(window int) int {
	if c.learned > 0 {
		window = min(window, c.learned)
	}
	return window - min(reserve, window/4)
}

func (c *Conversation) keep(window int) int { return min(recent, c.room(window)/2) }

// Shrink cuts tool results down to stubs, sparing the latest. It costs no
// request and keeps every call beside its result. It reports whether it cut any.
func (c *Conversation) Shrink(window int) bool {
	shrunk, allowance, changed := slices.Clone(c.messages), c.keep(window), false
	for i, message := range slices.Backward(shrunk) {
		if message.Role != providers.RoleToolResult {
			continue
		}
		size := message.Tokens()
		if size > max(allowance, stubTokens) {
			shrunk[i], changed = shorten(message, max(allowance*bytesPerToken-stubBytes, stubBytes)), true
		}
		allowance -= size
	}
	if changed {
		c.replace(shrunk)
	}
	return changed
}

func shorten(result *providers.Message, bytes int) *providers.Message {
	call := providers.Block{ID: result.ToolCallID, Name: result.ToolName}
	return providers.ToolResult(call, []providers.Block{providers.Text(prompt.ResultShrunk(text.Excerpt(result.Text(), bytes)))}, result.IsError)
}

// replace swaps the messages, and scales the count by the change in the estimate.
func (c *Conversation) replace(messages []*providers.Message) {
	before := c.estimate()
	c.messages = messages
	c.tokens = c.tokens * c.estimate() / max(before, 1)
}

func (c *Conversation) estimate() int {
	tokens := c.fixed
	for _, message := range c.messages {
		tokens += message.Tokens()
	}
	return tokens
}

// Crowded reports that what Shrink leaves would soon fill the window again.
func (c *Conversation) Crowded(window int) bool { return c.tokens > c.room(window)*3/4 }
