package tools

import (
	"fmt"
	"strings"

	"bot/providers"
)

// The most that one result shows of a file or of a command's output.
const (
	maxLines = 2000
	maxBytes = 50 << 10
)

// Result answers a tool call. Its content is never empty, which providers
// reject, and its text is valid UTF-8.
type Result struct {
	Content []providers.Block
	IsError bool
}

// Say returns a result of plain text.
func Say(text string) Result {
	if strings.TrimSpace(text) == "" {
		text += "(no output)"
	}
	return Result{Content: []providers.Block{providers.Text(validUTF8(text))}}
}

// Fail returns an error for the agent to read.
func Fail(format string, args ...any) Result {
	result := Say(fmt.Sprintf(format, args...))
	result.IsError = true
	return result
}

func validUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// withNote sets a remark of ours apart from the text above it.
func withNote(text, note string) string {
	if text == "" {
		return note
	}
	return strings.TrimSuffix(text, "\n") + "\n\n" + note
}
