package conversation

import (
	"slices"
	"strings"

	"bot/internal/prompt"
	"bot/internal/text"
	"bot/providers"
)

// Retell replaces all but the first message with one that quotes them, for an
// agent that cannot take another's turns as its own. It gives that message, or
// nil if there was nothing to tell. A window of 0 is not known.
func (c *Conversation) Retell(window int, mask func(string) string) *providers.Message {
	var work strings.Builder
	for _, message := range c.messages[1:] {
		quote(&work, message)
	}
	kept := slices.Clone(c.messages[:1])
	if work.Len() == 0 {
		c.replace(kept)
		return nil
	}
	tokens := recent
	if window > 0 { // nothing can compact it before the model's first turn
		tokens = c.keep(window)
	}
	told := providers.User(prompt.TakeOver(text.Excerpt(mask(work.String()), tokens*bytesPerToken)))
	c.replace(append(kept, told))
	c.tokens = c.estimate() // an outside agent's count is of many requests
	return told
}
