package gemini

import (
	"strings"

	"github.com/tidwall/gjson"

	"bot/providers"
	"bot/providers/internal/wire"
)

// reply gathers a turn from the chunks of a stream.
type reply struct {
	pieces   []*piece
	usage    providers.Usage
	progress wire.Progress
}

// piece is a call, or a run of text or of thinking with at most one signature.
type piece struct {
	call      gjson.Result
	thought   bool
	text      strings.Builder
	signature string
}

func (r *reply) Progress() wire.Progress { return r.progress }
func (r *reply) Usage() providers.Usage  { return r.usage }

func (r *reply) Add(chunk gjson.Result) error {
	counted := false
	for key, value := range chunk.ForEach {
		switch key.Str {
		case "candidates":
			candidate := value.Get("0")
			for _, p := range candidate.Get("content.parts").ForEach {
				if r.addPart(p); len(r.pieces) > wire.MaxBlocks {
					return wire.TooManyBlocks()
				}
			}
			r.stop(candidate.Get("finishReason").Str)
		case "promptFeedback":
			r.stop(value.Get("blockReason").Str)
		case "usageMetadata":
			counted = r.setUsage(value)
		}
	}
	r.progress.Closed = r.progress.Finished && counted
	return nil
}

func (r *reply) addPart(p gjson.Result) {
	var call gjson.Result
	var text, signature string
	var thought bool
	for key, value := range p.ForEach {
		switch key.Str {
		case "text":
			text = value.Str
		case "thought":
			thought = value.Bool()
		case "thoughtSignature":
			signature = strings.Clone(value.Str)
		case "functionCall":
			call = value
		}
	}
	r.progress.Size += len(text) + len(signature)
	if call.IsObject() {
		r.pieces = append(r.pieces, &piece{call: call, signature: signature})
		r.progress.Size++
		return
	}
	if text == "" && signature == "" {
		return
	}
	if n := len(r.pieces); n == 0 || !r.pieces[n-1].continues(thought, signature) {
		r.pieces = append(r.pieces, &piece{thought: thought})
	}
	last := r.pieces[len(r.pieces)-1]
	last.text.WriteString(text)
	last.signature += signature
}

func (p *piece) continues(thought bool, signature string) bool {
	return !p.call.Exists() && p.thought == thought && (p.signature == "" || signature == "")
}

func (r *reply) stop(reason string) {
	switch reason {
	case "", "FINISH_REASON_UNSPECIFIED":
		return
	case "MAX_TOKENS":
		r.progress.Truncated = true
	case "STOP":
	default:
		r.progress.Stopped = reason
	}
	r.progress.Finished = true
}

// setUsage reports whether there were counts. Vertex has none before the end.
func (r *reply) setUsage(usage gjson.Result) bool {
	prompt := wire.Count(usage.Get("promptTokenCount"), 0)
	if prompt == 0 {
		return false
	}
	u := &r.usage
	u.CacheRead = wire.Count(usage.Get("cachedContentTokenCount"), u.CacheRead)
	u.Input = max(prompt-u.CacheRead, 0)
	u.Output = max(u.Output, wire.Count(usage.Get("candidatesTokenCount"), 0)+wire.Count(usage.Get("thoughtsTokenCount"), 0))
	return true
}

func (r *reply) Content() (blocks []providers.Block) {
	for _, p := range r.pieces {
		switch {
		case p.call.Exists():
			id := p.call.Get("id").Str
			call := wire.ToolCall(id, p.call.Get("name").Str, p.call.Get("args").Raw)
			if call.ThoughtSignature = p.signature; id != "" {
				call.ExtraContent = wire.JSON(id)
			}
			blocks = append(blocks, call)
		case p.thought:
			blocks = append(blocks, providers.Block{Type: providers.BlockThinking, Thinking: wire.Text(&p.text), ThinkingSignature: p.signature})
		default:
			blocks = append(blocks, providers.Block{Type: providers.BlockText, Text: wire.Text(&p.text), TextSignature: p.signature})
		}
	}
	return blocks
}
