package completions

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bot/providers"
	"bot/providers/internal/wire"
)

// reply gathers a turn. It reads frames by field and not into structs, because
// hosts change the type of nearly every one.
type reply struct {
	text, thinking strings.Builder
	thinkingField  string
	details        details
	calls          []*call
	usage          providers.Usage
	progress       wire.Progress
}

type call struct {
	index           string // as the host wrote it; empty if it did not
	id, name, extra string
	arguments       strings.Builder
}

func (r *reply) Progress() wire.Progress { return r.progress }
func (r *reply) Usage() providers.Usage  { return r.usage }

func (r *reply) Add(frame gjson.Result) error {
	var finish string
	for key, value := range frame.ForEach {
		switch key.Str {
		case "usage":
			r.addUsage(value)
		case "choices":
			for _, choice := range value.ForEach {
				finish = r.addChoice(choice)
				break
			}
		}
	}
	if len(r.calls) > wire.MaxBlocks || len(r.details) > wire.MaxBlocks {
		return wire.TooManyBlocks()
	}
	switch finish {
	case "":
		return nil
	case "length", "model_length", "max_tokens":
		r.progress.Truncated = true
	case "stop", "end", "eos", "end_turn", "tool_calls", "function_call":
	default:
		r.progress.Stopped = finish
	}
	r.progress.Finished = true
	return nil
}

func (r *reply) addChoice(choice gjson.Result) (finish string) {
	for key, value := range choice.ForEach {
		switch key.Str {
		case "delta":
			r.addDelta(value)
		case "usage":
			r.addUsage(value)
		case "finish_reason":
			finish = strings.ToLower(value.Str)
		}
	}
	return finish
}

func (r *reply) addDelta(delta gjson.Result) {
	for key, value := range delta.ForEach {
		switch key.Str {
		case "content", "refusal":
			r.write(&r.text, value.Str)
			for part := range objects(value) {
				r.write(&r.text, part.Get("text").Str)
				for thought := range objects(part.Get(thinkingPart)) {
					r.thinkingField = thinkingPart
					r.write(&r.thinking, thought.Get("text").Str)
				}
			}
		case reasoningContent, reasoning, reasoningText:
			// Some hosts send the same thinking in two fields.
			if value.Type == gjson.String && (r.thinkingField == "" || r.thinking.Len() == 0 && value.Str != "") {
				r.thinkingField = strings.Clone(key.Str)
			}
			if key.Str == r.thinkingField {
				r.write(&r.thinking, value.Str)
			}
		case "reasoning_details":
			for detail := range objects(value) {
				r.progress.Size += r.details.add(detail)
			}
		case "tool_calls":
			for piece := range objects(value) {
				r.addCall(piece)
			}
		}
	}
}

// objects yields the objects of an array, up to one more than a reply may hold.
func objects(array gjson.Result) func(yield func(gjson.Result) bool) {
	return func(yield func(gjson.Result) bool) {
		if !array.IsArray() {
			return
		}
		for i, item := range array.ForEach {
			if i.Num > wire.MaxBlocks || item.IsObject() && !yield(item) {
				return
			}
		}
	}
}

func (r *reply) write(to *strings.Builder, piece string) {
	to.WriteString(piece)
	r.progress.Size += len(piece)
}

func (r *reply) addCall(piece gjson.Result) {
	var index, id, name, arguments, extra string
	for key, value := range piece.ForEach {
		switch {
		case value.Type == gjson.Null:
		case key.Str == "index":
			index = value.Raw
		case key.Str == "id":
			id = value.String()
		case key.Str == "extra_content":
			extra = value.Raw
		case key.Str == "function":
			name, arguments = value.Get("name").Str, value.Get("arguments").String()
		}
	}
	c := r.continued(index, id, name, arguments)
	if c == nil {
		if id == "" && name == "" && arguments == "" {
			return
		}
		c = &call{index: index}
		r.calls = append(r.calls, c)
		r.progress.Size++
	}
	c.id, c.name, c.extra = cmp.Or(c.id, id), cmp.Or(c.name, name), cmp.Or(extra, c.extra)
	r.write(&c.arguments, arguments)
}

// continued finds the call that a piece belongs to. An index alone cannot tell:
// some hosts leave it out, and some number every call 0.
func (r *reply) continued(index, id, name, arguments string) *call {
	var latest *call
	for _, c := range slices.Backward(r.calls) {
		if index != "" && c.index != index {
			continue
		}
		if id != "" && c.id == id {
			latest = c
			break
		}
		latest = cmp.Or(latest, c)
	}
	if latest == nil || name == "" || latest.name == "" {
		return latest
	}
	another := name != latest.name || id != "" && latest.id != "" && id != latest.id ||
		strings.HasPrefix(arguments, "{") && json.Valid([]byte(latest.arguments.String()))
	if another {
		return nil
	}
	return latest
}

func (r *reply) addUsage(usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	u := &r.usage
	prompt := wire.Count(usage.Get("prompt_tokens"), u.Input+u.CacheRead+u.CacheWrite)
	for _, path := range []string{"cached_tokens", "prompt_cache_hit_tokens", "prompt_tokens_details.cached_tokens"} {
		u.CacheRead = wire.Count(usage.Get(path), u.CacheRead)
	}
	u.CacheWrite = wire.Count(usage.Get("prompt_tokens_details.cache_write_tokens"), u.CacheWrite)
	u.Input = max(prompt-u.CacheRead-u.CacheWrite, 0)
	u.Output = wire.Count(usage.Get("completion_tokens"), u.Output)
}

func (r *reply) Content() (blocks []providers.Block) {
	if signature := cmp.Or(r.details.String(), r.thinkingField); signature != "" {
		blocks = append(blocks, providers.Block{
			Type: providers.BlockThinking, Thinking: wire.Text(&r.thinking), ThinkingSignature: signature,
		})
	}
	if r.text.Len() > 0 {
		blocks = append(blocks, providers.Text(wire.Text(&r.text)))
	}
	for _, c := range r.calls {
		block := wire.ToolCall(c.id, c.name, c.arguments.String())
		if c.extra != "" {
			block.ExtraContent = json.RawMessage(strings.ToValidUTF8(c.extra, "\uFFFD"))
		}
		blocks = append(blocks, block)
	}
	return blocks
}
