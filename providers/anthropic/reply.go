package anthropic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bot/providers"
	"bot/providers/internal/wire"
)

// reply gathers a turn from the events of a stream.
type reply struct {
	parts    []*part
	usage    providers.Usage
	progress wire.Progress
}

// part is a content block as far as it has come.
type part struct {
	index           int64
	kind, id, name  string
	input           string // a call's arguments, if they came whole at its start
	body, signature strings.Builder
}

func (r *reply) Progress() wire.Progress { return r.progress }
func (r *reply) Usage() providers.Usage  { return r.usage }

func (r *reply) Add(event gjson.Result) error {
	switch event.Get("type").Str {
	case "content_block_delta":
		return r.extend(event.Get("index").Int(), event.Get("delta"))
	case "content_block_start":
		return r.start(event.Get("index").Int(), event.Get("content_block"))
	case "message_start":
		r.addUsage(event.Get("message.usage"))
	case "message_delta":
		r.addUsage(event.Get("usage"))
		r.stop(event.Get("delta.stop_reason").Str)
	case "message_stop":
		r.progress.Closed = true
	}
	return nil
}

func (r *reply) start(index int64, b gjson.Result) error {
	if len(r.parts) == wire.MaxBlocks {
		return wire.TooManyBlocks()
	}
	p := &part{index: index, kind: b.Get("type").Str, id: b.Get("id").Str, name: b.Get("name").Str, input: b.Get("input").Raw}
	p.body.WriteString(b.Get("text").Str + b.Get("thinking").Str)
	p.signature.WriteString(b.Get("signature").Str + b.Get("data").Str)
	r.parts = append(r.parts, p)
	r.progress.Size++
	return nil
}

func (r *reply) extend(index int64, delta gjson.Result) error {
	for _, p := range slices.Backward(r.parts) {
		if p.index != index {
			continue
		}
		for key, value := range delta.ForEach {
			switch key.Str {
			case "text", "thinking", "partial_json":
				p.body.WriteString(value.Str)
			case "signature":
				p.signature.WriteString(value.Str)
			default:
				continue
			}
			r.progress.Size += len(value.Str)
		}
		return nil
	}
	return &wire.Problem{Kind: providers.Transient, What: "continued a block that it had not started"}
}

func (r *reply) stop(reason string) {
	switch reason {
	case "":
		return
	case "max_tokens", "model_context_window_exceeded":
		r.progress.Truncated = true
	case "end_turn", "tool_use", "pause_turn", "stop_sequence":
	default:
		r.progress.Stopped = reason
	}
	r.progress.Finished = true
}

func (r *reply) addUsage(usage gjson.Result) {
	u := &r.usage
	u.Input = wire.Count(usage.Get("input_tokens"), u.Input)
	u.Output = wire.Count(usage.Get("output_tokens"), u.Output)
	u.CacheRead = wire.Count(usage.Get("cache_read_input_tokens"), u.CacheRead)
	u.CacheWrite = wire.Count(usage.Get("cache_creation_input_tokens"), u.CacheWrite)
}

func (r *reply) Content() (blocks []providers.Block) {
	for _, p := range r.parts {
		switch body := wire.Text(&p.body); p.kind {
		case "text":
			if body != "" {
				blocks = append(blocks, providers.Text(body))
			}
		case "thinking", "redacted_thinking":
			blocks = append(blocks, providers.Block{
				Type: providers.BlockThinking, Thinking: body,
				ThinkingSignature: p.signature.String(), Redacted: p.kind == "redacted_thinking",
			})
		case "tool_use":
			blocks = append(blocks, wire.ToolCall(p.id, p.name, cmp.Or(body, p.input)))
		}
	}
	return blocks
}
