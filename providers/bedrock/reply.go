package bedrock

import (
	"bufio"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"github.com/tidwall/gjson"

	"bot/providers"
	"bot/providers/internal/wire"
)

// events gives each message of an AWS event stream as {"TYPE":PAYLOAD}.
type events struct {
	stream  *bufio.Reader
	decoder *eventstream.Decoder
	event   wire.Event
	err     error
}

func decode(stream io.Reader) wire.Events {
	return &events{stream: bufio.NewReader(stream), decoder: eventstream.NewDecoder()}
}

func (e *events) Event() wire.Event { return e.event }
func (e *events) Err() error        { return e.err }

func (e *events) Next() bool {
	// A message opens with its length, which is under 16 MiB. Text does not.
	if first, err := e.stream.Peek(1); err != nil || first[0] != 0 {
		if !errors.Is(err, io.EOF) {
			e.err = err
		}
		return false
	}
	message, err := e.decoder.Decode(e.stream, nil)
	if e.err = err; err != nil {
		return false
	}
	header := func(name string) string {
		if value := message.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	if header(":message-type") == "event" {
		e.event = wire.Event{Data: slices.Concat([]byte("{"), wire.JSON(header(":event-type")), []byte(":"), message.Payload, []byte("}"))}
		return true
	}
	e.event = wire.Event{Type: "error", Data: wire.JSON(struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}{header(":exception-type") + header(":error-code"), gjson.GetBytes(message.Payload, "message").Str + header(":error-message")})}
	return true
}

// reply gathers a turn from the events of a stream.
type reply struct {
	parts    []*part
	usage    providers.Usage
	progress wire.Progress
}

// part is a content block as far as it has come.
type part struct {
	index           int64
	kind            providers.BlockType
	id, name        string
	body, signature strings.Builder
	redacted        []byte
}

func (r *reply) Progress() wire.Progress { return r.progress }
func (r *reply) Usage() providers.Usage  { return r.usage }

func (r *reply) Add(frame gjson.Result) error {
	for kind, event := range frame.ForEach {
		switch kind.Str {
		case "contentBlockStart":
			if call := event.Get("start.toolUse"); call.Exists() {
				p := r.part(event, providers.BlockToolCall)
				p.id, p.name = call.Get("toolUseId").Str, call.Get("name").Str
			}
		case "contentBlockDelta":
			r.extend(event)
		case "messageStop":
			r.stop(event.Get("stopReason").Str)
		case "metadata":
			r.setUsage(event.Get("usage"))
			r.progress.Closed = r.progress.Finished
		}
	}
	if len(r.parts) > wire.MaxBlocks {
		return wire.TooManyBlocks()
	}
	return nil
}

// part finds or begins the block of an event. Only calls are announced.
func (r *reply) part(event gjson.Result, kind providers.BlockType) *part {
	index := event.Get("contentBlockIndex").Int()
	for _, p := range slices.Backward(r.parts) {
		if p.index == index && p.kind == kind {
			return p
		}
	}
	r.parts = append(r.parts, &part{index: index, kind: kind})
	r.progress.Size++
	return r.parts[len(r.parts)-1]
}

func (r *reply) extend(event gjson.Result) {
	for kind, delta := range event.Get("delta").ForEach {
		switch {
		case kind.Str == "text" && delta.Str != "":
			r.write(&r.part(event, providers.BlockText).body, delta.Str)
		case kind.Str == "toolUse":
			r.write(&r.part(event, providers.BlockToolCall).body, delta.Get("input").Str)
		case kind.Str == "reasoningContent":
			p := r.part(event, providers.BlockThinking)
			r.write(&p.body, delta.Get("text").Str)
			r.write(&p.signature, delta.Get("signature").Str)
			// Each piece has its own padding, so only their bytes can be joined.
			piece, _ := base64.StdEncoding.DecodeString(delta.Get("redactedContent").Str)
			p.redacted = append(p.redacted, piece...)
			r.progress.Size += len(piece)
		}
	}
}

func (r *reply) write(to *strings.Builder, piece string) {
	to.WriteString(piece)
	r.progress.Size += len(piece)
}

func (r *reply) stop(reason string) {
	switch reason {
	case "":
		return
	case "max_tokens", "model_context_window_exceeded":
		r.progress.Truncated = true
	case "end_turn", "tool_use", "stop_sequence":
	default:
		r.progress.Stopped = reason
	}
	r.progress.Finished = true
}

func (r *reply) setUsage(usage gjson.Result) {
	r.usage = providers.Usage{
		Input: wire.Count(usage.Get("inputTokens"), 0), Output: wire.Count(usage.Get("outputTokens"), 0),
		CacheRead: wire.Count(usage.Get("cacheReadInputTokens"), 0), CacheWrite: wire.Count(usage.Get("cacheWriteInputTokens"), 0),
	}
}

func (r *reply) Content() (blocks []providers.Block) {
	for _, p := range r.parts {
		switch body := wire.Text(&p.body); {
		case p.kind == providers.BlockText:
			blocks = append(blocks, providers.Text(body))
		case p.kind == providers.BlockToolCall:
			blocks = append(blocks, wire.ToolCall(p.id, p.name, body))
		case len(p.redacted) > 0:
			blocks = append(blocks, providers.Block{Type: p.kind, Redacted: true, ThinkingSignature: base64.StdEncoding.EncodeToString(p.redacted)})
		default:
			blocks = append(blocks, providers.Block{Type: p.kind, Thinking: body, ThinkingSignature: p.signature.String()})
		}
	}
	return blocks
}
