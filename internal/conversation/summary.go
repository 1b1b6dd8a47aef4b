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
	// excerpt stands in for a summary that comes back blank.
	excerpt string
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
		saved += message.Tokens()
		quote(&work, message)
	}
	if saved < c.room(window)/8 {
		return nil
	}
	// Half of the room, since an estimate can be short by as much.
	ask := providers.User(prompt.Summarize(text.Excerpt(work.String(), c.room(window)/2*bytesPerToken)))
	return &Older{Ask: ask, end: end, excerpt: text.Excerpt(work.String(), c.room(window)/16*bytesPerToken)}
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

// Summarize puts summary in the place of older, and returns the message that holds it.
func (c *Conversation) Summarize(older *Older, summary string) *providers.Message {
	told := prompt.Summary(summary)
	if strings.TrimSpace(summary) == "" { // as when thinking used up the whole reply
		told = prompt.Unsummarized(older.excerpt)
	}
	message := providers.User(told)
	c.replace(slices.Concat(c.messages[:1], []*providers.Message{message}, c.messages[older.end:]))
	return message
}
