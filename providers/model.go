// Package providers is what a session knows of a model: one interface, the
// messages it exchanges and the ways it fails. Wire formats live in the
// packages below it, and connect picks among them.
package providers

import (
	"context"
	"encoding/json"
	"sync/atomic"
)

// Source is what a row of an intelligence resolves to: a Model, or an outside agent.
type Source interface{ Info() Info }

// Model answers requests. It is safe for any number of concurrent sessions.
type Model interface {
	Source
	// Complete makes one streamed call and never retries. Its error is a
	// *Failure, or the context's error once that is done.
	Complete(ctx context.Context, req *Request) (*Message, error)
}

// Info describes a model.
type Info struct {
	Provider, ID, API        string
	ContextWindow, MaxTokens int
	Images                   bool   // whether it can see image blocks
	Price                    *Price // nil if unknown
}

// Request is a session's whole conversation so far.
type Request struct {
	System string
	// Tools may be shared between sessions and never change once sent.
	Tools []*Tool
	// Messages belong to one session and never change once sent. To shorten
	// one, put a changed copy in its place.
	Messages []*Message
	Session  string // names the session to a provider's prompt cache
	Document string // the stage's document path, for scripts
	Turn     int    // how many requests the session made before, for scripts
}

// Preamble estimates the tokens of the system prompt and the tools.
func (r *Request) Preamble() int {
	tokens := len(r.System) / bytesPerToken
	for _, tool := range r.Tools {
		tokens += (len(tool.Description) + len(tool.Parameters)) / bytesPerToken
	}
	return tokens
}

// Estimate stands in for the usage of a reply that came without any.
func (r *Request) Estimate(reply *Message) Usage {
	used := Usage{Input: r.Preamble(), Output: reply.Tokens(), Estimated: true}
	for _, m := range r.Messages {
		used.Input += m.Tokens()
	}
	return used
}

// Tool is something a model may call.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage // a JSON Schema of an object

	cache atomic.Value // of *toolEncoding
}

// toolEncoding lists a tool in the format of each model that was offered it.
type toolEncoding struct {
	of    *Tool // a copy of the tool must not inherit it
	owner any
	bytes []byte
	next  *toolEncoding
}

// Encoded returns encode(t), remembered for each owner.
func (t *Tool) Encoded(owner any, encode func(*Tool) []byte) []byte {
	first, _ := t.cache.Load().(*toolEncoding)
	for e := first; e != nil; e = e.next {
		if e.of == t && e.owner == owner {
			return e.bytes
		}
	}
	encoded := encode(t)
	t.cache.Store(&toolEncoding{of: t, owner: owner, bytes: encoded, next: first})
	return encoded
}
