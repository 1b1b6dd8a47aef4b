package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"bot/internal/secrets"
	"bot/internal/text"
	"bot/providers"
)

// maxResult is the most of one tool result that a transcript keeps.
const maxResult = 50 << 10

// log folds an agent's updates into a transcript's messages and an account of
// what it spent.
type log struct {
	info   providers.Info
	masker *secrets.Masker

	mu            sync.Mutex
	prompted      bool
	thought, said strings.Builder
	running       []*toolCall
	whole         []*providers.Message // not yet taken

	spent Spent   // not yet taken
	cost  float64 // of the session so far
}

// Spent is what an agent has reported.
type Spent struct {
	providers.Usage
	Counted, Priced bool // it reported tokens, and a cost
}

type toolCall struct {
	id            sdk.ToolCallId
	name, title   string
	kind          sdk.ToolKind
	input, output json.RawMessage
	content       []sdk.ToolCallContent
	before        []providers.Block // what the agent said ahead of it
}

func (l *log) begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.prompted = true
}

func (l *log) add(update sdk.SessionUpdate) (progress Progress, moved bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !l.prompted: // a greeting is no part of the work
	case update.AgentMessageChunk != nil:
		l.said.WriteString(textOf(update.AgentMessageChunk.Content))
	case update.AgentThoughtChunk != nil:
		l.thought.WriteString(textOf(update.AgentThoughtChunk.Content))
	case update.UsageUpdate != nil:
		l.price(update.UsageUpdate.Cost)
	case update.ToolCall != nil:
		l.start(update.ToolCall)
		moved = true
	case update.ToolCallUpdate != nil:
		moved = l.change(update.ToolCallUpdate)
	}
	return Progress{Running: len(l.running)}, moved
}

func textOf(block sdk.ContentBlock) string {
	if block.Text == nil {
		return ""
	}
	return block.Text.Text
}

func (l *log) find(id sdk.ToolCallId) *toolCall {
	if i := slices.IndexFunc(l.running, func(call *toolCall) bool { return call.id == id }); i >= 0 {
		return l.running[i]
	}
	return nil
}

func (l *log) start(u *sdk.SessionUpdateToolCall) {
	call := l.find(u.ToolCallId)
	if call == nil {
		call = &toolCall{id: u.ToolCallId, before: l.words()}
		l.running = append(l.running, call)
	}
	call.name, call.title, call.kind = *cmp.Or(u.Name, new("")), u.Title, u.Kind
	call.input, call.output, call.content = u.RawInput, u.RawOutput, u.Content
	l.settle(call, u.Status)
}

func (l *log) change(u *sdk.SessionToolCallUpdate) (ended bool) {
	call := l.find(u.ToolCallId)
	if call == nil {
		return false
	}
	patch(&call.name, u.Name)
	patch(&call.title, u.Title)
	patch(&call.kind, u.Kind)
	patch(&call.input, u.RawInput)
	patch(&call.output, u.RawOutput)
	patch(&call.content, u.Content)
	status, _ := u.Status.Value()
	return l.settle(call, status)
}

func patch[T any](field *T, change sdk.Patch[T]) {
	if value, ok := change.Value(); ok {
		*field = value
	}
}

// settle logs a call only with its result, as its arguments may come in pieces.
func (l *log) settle(call *toolCall, status sdk.ToolCallStatus) bool {
	if status != sdk.ToolCallStatusCompleted && status != sdk.ToolCallStatusFailed {
		return false
	}
	l.running = slices.DeleteFunc(l.running, func(other *toolCall) bool { return other == call })
	l.enter(call, call.result(), status == sdk.ToolCallStatusFailed)
	return true
}

func (l *log) enter(call *toolCall, result string, failed bool) {
	block := providers.ToolCall(string(call.id), l.masker.Mask(cmp.Or(call.name, call.title, string(call.kind))), call.input)
	block.Malformed = "" // any value is a lawful input
	shown := providers.Text(text.Excerpt(l.masker.Mask(result), maxResult))
	l.whole = append(l.whole,
		providers.Assistant(l.info, append(call.before, block), providers.StopToolUse),
		providers.ToolResult(block, []providers.Block{shown}, failed))
}

func (c *toolCall) result() string {
	var parts []string
	for _, part := range c.content {
		switch {
		case part.Content != nil:
			parts = append(parts, textOf(part.Content.Content))
		case part.Diff != nil:
			parts = append(parts, "Changed "+part.Diff.Path)
		}
	}
	return cmp.Or(strings.Join(parts, "\n"), string(c.output), "(no output)")
}

func (l *log) words() (blocks []providers.Block) {
	if l.thought.Len() > 0 {
		blocks = append(blocks, providers.Block{Type: providers.BlockThinking, Thinking: l.thought.String()})
	}
	if l.said.Len() > 0 {
		blocks = append(blocks, providers.Text(l.said.String()))
	}
	l.thought.Reset()
	l.said.Reset()
	return blocks
}

func (l *log) kindOf(asked sdk.ToolCallUpdate) (kind sdk.ToolKind, prompted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if call := l.find(asked.ToolCallId); call != nil {
		kind = call.kind
	}
	patch(&kind, asked.Kind)
	return cmp.Or(kind, sdk.ToolKindOther), l.prompted
}

// price takes a running total. One that falls has been started again.
func (l *log) price(total *sdk.Cost) {
	if total == nil || total.Currency != "USD" || total.Amount < 0 {
		return
	}
	if total.Amount < l.cost {
		l.cost = 0
	}
	l.spent.Cost.Total += total.Amount - l.cost
	l.cost, l.spent.Priced = total.Amount, true
}

// count takes one prompt's tokens.
func (l *log) count(used *sdk.Usage) {
	if used == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	tokens := func(n *int64) int { return int(max(*cmp.Or(n, new(int64)), 0)) }
	s := &l.spent
	s.Input, s.Output = tokens(&used.InputTokens), tokens(&used.OutputTokens)
	s.CacheRead, s.CacheWrite = tokens(used.CachedReadTokens), tokens(used.CachedWriteTokens)
	s.TotalTokens, s.Counted = cmp.Or(tokens(&used.TotalTokens), s.Input+s.Output+s.CacheRead+s.CacheWrite), true
}

// TakeMessages gives the whole messages that have not been taken.
func (s *Session) TakeMessages() (whole []*providers.Message) {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	whole, s.log.whole = s.log.whole, nil
	return whole
}

// TakeSpent gives what has been reported and not taken.
func (s *Session) TakeSpent() (spent Spent) {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	spent, s.log.spent = s.log.spent, Spent{}
	return spent
}

// TakeCost is TakeSpent during a prompt, whose tokens are its end's to tell.
func (s *Session) TakeCost() (spent Spent) {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	spent.Cost, spent.Priced = s.log.spent.Cost, s.log.spent.Priced
	s.log.spent.Cost = providers.Cost{}
	return spent
}

// LastWords ends a prompt's log. Calls that had no result are then among the
// messages to take, ahead of the one that it gives.
func (s *Session) LastWords(stop providers.StopReason) *providers.Message {
	l := &s.log
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, call := range l.running {
		l.enter(call, "The agent reported no result.", true)
	}
	l.running = nil
	return providers.Assistant(l.info, l.words(), stop)
}
