package readout

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"bot/internal/inspect"
	"bot/internal/text"
	"bot/providers"
)

const messageIndent = "    "

// Transcript writes a page of a session. A line in a shape that is not ours, as
// another runtime writes them, is shown as stored.
func Transcript(w io.Writer, page *inspect.Transcript) {
	fmt.Fprintln(w, clip("Session of "+stageName(inspect.Place{Stage: page.Stage, Repeat: page.Repeat}), maxCell))
	for i, line := range page.Messages {
		var message providers.Message
		if json.Unmarshal(line, &message) != nil || message.Role == "" {
			fmt.Fprintf(w, "\n[%d]\n", page.Skipped+i+1)
			indented(w, messageIndent, string(line))
			continue
		}
		fmt.Fprintf(w, "\n[%d] %s\n", page.Skipped+i+1, clip(messageHeading(&message), maxCell))
		for i := range message.Content {
			writeBlock(w, &message.Content[i])
		}
		if message.ErrorMessage != "" {
			indented(w, messageIndent, "(error) "+message.ErrorMessage)
		}
	}
}

func messageHeading(m *providers.Message) string {
	who, detail, clock := string(m.Role), "", ""
	switch {
	case m.Role == providers.RoleToolResult && m.IsError:
		who = m.ToolName + " failed"
	case m.Role == providers.RoleToolResult:
		who = m.ToolName + " result"
	case m.Role == providers.RoleAssistant:
		detail = m.Model + ", " + Counted(m.Usage.TotalTokens, "token")
	}
	if m.Timestamp > 0 {
		clock = time.UnixMilli(m.Timestamp).UTC().Format(time.TimeOnly)
	}
	return joined("  ", who, clock, detail)
}

func writeBlock(w io.Writer, block *providers.Block) {
	switch block.Type {
	case providers.BlockText:
		indented(w, messageIndent, block.Text)
	case providers.BlockThinking:
		indented(w, messageIndent, "(thinking) "+block.Thinking)
	case providers.BlockImage:
		indented(w, messageIndent, "(image: "+block.MimeType+", "+text.Size(int64(len(block.Data)))+")")
	case providers.BlockToolCall:
		indented(w, messageIndent, "→ "+block.Name)
		writeArguments(w, block.Arguments)
	default:
		indented(w, messageIndent, "("+string(block.Type)+")")
	}
}

// writeArguments unquotes strings, so that a command or a file reads as written.
func writeArguments(w io.Writer, raw json.RawMessage) {
	const indent = messageIndent + "  "
	var arguments map[string]json.RawMessage
	if json.Unmarshal(raw, &arguments) != nil {
		indented(w, indent, string(raw))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := string(arguments[name])
		_ = json.Unmarshal(arguments[name], &value) // what is no string stays JSON
		indented(w, indent, name+": "+value)
	}
}
