// Package script plays a model's turns from a file, for runs that need no
// provider, key or network.
package script

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"bot/providers"
)

// Exhausted is the failure's message when a script has no turn left.
const Exhausted = "No more faux responses queued"

// turn is the content of one assistant message.
type turn []providers.Block

// Model plays either one queue for the whole run, or each stage's own turns
// from the top in every session of that stage.
type Model struct {
	queue  []turn
	taken  atomic.Int64
	stages map[string][]turn // nil for a queue
}

// Documents lists, sorted, the stage documents that an object-form script
// names. Any other model names none.
func Documents(model providers.Model) []string {
	m, ok := model.(*Model)
	if !ok {
		return nil
	}
	return slices.Sorted(maps.Keys(m.stages))
}

// Info describes a model whose window never fills and whose turns are free.
func (*Model) Info() providers.Info {
	const unbounded = 1 << 30
	return providers.Info{
		Provider: "faux", ID: "faux-1", API: "faux",
		ContextWindow: unbounded, MaxTokens: 16384, Images: true, Price: &providers.Price{},
	}
}

// Complete plays the next turn. Its stop reason is stop even when it holds calls.
func (m *Model) Complete(ctx context.Context, req *providers.Request) (*providers.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	turns, next := m.stages[req.Document], req.Turn
	if m.stages == nil {
		turns, next = m.queue, int(m.taken.Add(1))-1
	}
	if next >= len(turns) {
		return nil, &providers.Failure{Kind: providers.Fatal, Message: Exhausted}
	}
	reply := providers.Assistant(m.Info(), slices.Clone(turns[next]), providers.StopFinished)
	usage := providers.Usage{Input: providers.User(req.System).Tokens(), Output: reply.Tokens()}
	for _, message := range req.Messages {
		usage.Input += message.Tokens()
	}
	reply.Usage = usage.Priced(nil)
	return reply, nil
}
