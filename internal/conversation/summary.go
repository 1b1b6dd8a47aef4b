package conversation

import (
	"cmp"
	"slices"
	"strings"

	"bot/internal/prompt"
	"bot/internal/text"
	"bot/providers"
)

// Older is the part of a conversation that a summary is to replace.
type Older struct {
	// Ask is the one message of the request for that summary.
	Ask *providers.Message
	end int
	// excerpt stands in for a summary that does not come.
	excerpt string
	// limit bounds a summary's bytes, as a model may run on.
	limit int
}

// Older gives what lies between the first message and the latest work, or nil if
// that is too little to be worth a request. The cut falls before an assistant's
// turn, so no call is parted from its result.
func (c *Conversation) Older(window int) *Older {
	end, kept := 0, 0
	for i, message := range slices.Backward(c.messages) {
		if kept += message.Tokens(); kept > c.keep(window) && end > 0 {
			break
		}
		if message.Role == providers.RoleAssistant {
			end = i
		}
	}
	var work strings.Builder
	saved := 0
	for _, message := range c.messages[1:max(end, 1)] {
		if message != c.summary { // or a long one would be summarized again and again
			saved += message.Tokens()
		}
		quote(&work, message)
	}
	if saved < c.room(window)/8 {
		return nil
	}
	// Half of the room, since an estimate can be short by as much.
	ask := providers.User(prompt.Summarize(text.Excerpt(work.String(), c.room(window)/2*bytesPerToken)))
	limit := c.room(window) / 4 * bytesPerToken
	return &Older{Ask: ask, end: end, excerpt: text.Excerpt(work.String(), limit/4), limit: limit}
}

func quote(to *strings.Builder, message *providers.Message) {
	for _, block := range message.Content {
		said := block.Text
		if block.Type == providers.BlockToolCall {
			said = block.Name + " " + string(block.Arguments)
		}
		if message.Role != providers.RoleUser { // an earlier summary, or a check's complaint, stays whole
			said = text.Excerpt(said, quotedBytes)
		}
		if said != "" {
			to.WriteString("[" + cmp.Or(message.ToolName, string(message.Role)) + "] " + said + "\n\n")
		}
	}
}

// Summarize puts summary in the place of older, or an excerpt of older if summary
// is blank. It returns the message that holds it.
func (c *Conversation) Summarize(older *Older, summary string) *providers.Message {
	told := prompt.Summary(text.Excerpt(summary, older.limit))
	if strings.TrimSpace(summary) == "" {
		told = prompt.Unsummarized(older.excerpt)
	}
	c.summary = providers.User(told)
	c.replace(slices.Concat(c.messages[:1], []*providers.Message{c.summary}, c.messages[older.end:]))
	return c.summary
}
