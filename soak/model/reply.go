package model

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Every turn reports this usage.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// Reply is one turn of the model, or a failure to give one.
type Reply struct {
	Say       string `json:"say,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Truncated bool   `json:"truncated,omitempty"` // stops at the output limit
	Uncounted bool   `json:"uncounted,omitempty"` // has no usage, on chat completions
	// Deltas splits the text and each call's arguments into that many frames, as
	// far as they go, and sends each frame alone.
	Deltas  int      `json:"deltas,omitempty"`
	DelayMS int      `json:"delay_ms,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// Call is a tool call.
type Call struct {
	Tool string `json:"tool"`
	Args Args   `json:"args"`
}

// Args are a call's arguments, which each tool shapes for itself.
type Args map[string]any

// Use is a turn of one tool call.
func Use(tool string, args Args) Reply { return Reply{Calls: []Call{{tool, args}}} }

// Bash is a turn that runs a command.
func Bash(command string) Reply { return Use("bash", Args{"command": command}) }

// Read is a turn that reads a file.
func Read(path string) Reply { return Use("read", Args{"path": path}) }

// Write is a turn that writes a file.
func Write(path, content string) Reply { return Use("write", Args{"path": path, "content": content}) }

// Failure is one way to give no turn.
type Failure struct {
	Status int `json:"status,omitempty"`
	// RetryAfter is sent as it stands, except that a duration after a plus sign,
	// such as +2s, becomes the HTTP date that far ahead.
	RetryAfter string `json:"retry_after,omitempty"`
	Quota      bool   `json:"quota,omitempty"` // a 429 that waiting will not mend
	Cut        bool   `json:"cut,omitempty"`   // the connection drops before the stop reason
	Hang       bool   `json:"hang,omitempty"`  // silence until the client leaves
}

// write sends an error body that clients of either wire understand.
func (f Failure) write(w http.ResponseWriter) {
	kind := "invalid_request_error"
	switch {
	case f.Quota:
		f.Status, kind = http.StatusTooManyRequests, "insufficient_quota"
	case f.Status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case f.Status == http.StatusUnauthorized:
		kind = "authentication_error"
	case f.Status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	if ahead, err := time.ParseDuration(f.RetryAfter); err == nil && strings.HasPrefix(f.RetryAfter, "+") {
		f.RetryAfter = time.Now().Add(ahead).UTC().Format(http.TimeFormat)
	}
	if f.RetryAfter != "" {
		w.Header().Set("Retry-After", f.RetryAfter)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.Status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%[1]q,"code":%[1]q,"message":"told to answer %[2]d"}}`, kind, f.Status)
}
