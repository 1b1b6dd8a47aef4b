// Package providers is what a session knows of a model: one interface, the
// messages it exchanges and the ways it fails. Wire formats live in the
// packages below it, and connect picks among them.
package providers

import (
	"context"
	"encoding/json"
)

// Model answers requests. It is safe for any number of concurrent sessions.
type Model interface {
	Info() Info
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
	// Tools are shared between sessions and never change: a model encodes each
	// once and recognises it by its address.
	Tools []*Tool
	// Messages belong to one session and never change once sent. To shorten
	// one, put a changed copy in its place.
	Messages []*Message
	Session  string // names the session to a provider's prompt cache
	Document string // the stage's document path, for scripts
	Turn     int    // how many requests the session made before, for scripts
}

// Tool is something a model may call.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage // a JSON Schema of an object
}
