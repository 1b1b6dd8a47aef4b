package responses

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
	items    []*item
	usage    providers.Usage
	progress wire.Progress
}

// item is an output item as far as it has come.
type item struct {
	index    int64
	latest   gjson.Result // as the host last gave it whole
	done     bool
	streamed strings.Builder
}

func (r *reply) Progress() wire.Progress { return r.progress }
func (r *reply) Usage() providers.Usage  { return r.usage }

func (r *reply) Add(event gjson.Result) error {
	switch kind := event.Get("type").Str; kind {
	case "response.output_text.delta", "response.refusal.delta", "response.function_call_arguments.delta",
		"response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		delta := event.Get("delta").Str
		it := r.at(event.Get("output_index").Int())
		if it == nil {
			return &wire.Problem{Kind: providers.Transient, What: "continued an item that it had not started"}
		}
		it.streamed.WriteString(delta)
		r.progress.Size += len(delta)
	case "response.output_item.added", "response.output_item.done":
		return r.put(event.Get("output_index").Int(), event.Get("item"), kind == "response.output_item.done")
	case "response.completed", "response.incomplete", "response.failed":
		return r.finish(strings.TrimPrefix(kind, "response."), event.Get("response"))
	}
	return nil
}

func (r *reply) at(index int64) *item {
	for _, it := range slices.Backward(r.items) {
		if it.index == index {
			return it
		}
	}
	return nil
}

func (r *reply) put(index int64, whole gjson.Result, done bool) error {
	it := r.at(index)
	if it == nil || it.done && (!done || it.latest.Get("id").Str != whole.Get("id").Str) { // some hosts number every item 0
		if len(r.items) == wire.MaxBlocks {
			return wire.TooManyBlocks()
		}
		it = &item{index: index}
		r.items = append(r.items, it)
	}
	if !it.done {
		r.progress.Size++
	}
	it.latest, it.done = whole, done
	return nil
}

func (r *reply) finish(status string, response gjson.Result) error {
	r.setUsage(response.Get("usage"))
	if status == "failed" {
		return wire.StreamError(`{"error":` + cmp.Or(response.Get("error").Raw, "null") + "}")
	}
	if err := r.amend(response.Get("output").Array()); err != nil {
		return err
	}
	switch reason := response.Get("incomplete_details.reason").Str; {
	case reason == "max_output_tokens", reason == "max_tokens":
		r.progress.Truncated = true
	case cmp.Or(response.Get("status").Str, status) != "completed":
		r.progress.Stopped = cmp.Or(reason, response.Get("status").Str, status)
	}
	r.progress.Finished, r.progress.Closed = true, true
	return nil
}

// amend takes from the final output what the stream left out. Azure may give
// the encrypted reasoning only there.
func (r *reply) amend(output []gjson.Result) error {
	if len(output) > wire.MaxBlocks {
		return wire.TooManyBlocks()
	}
	streamed := len(r.items) > 0
	for i, whole := range output {
		switch {
		case !streamed:
			r.items = append(r.items, &item{latest: whole, done: true})
		case i >= len(r.items) || r.items[i].latest.Get("id").Str != whole.Get("id").Str:
		case !r.items[i].done || whole.Get("encrypted_content").Str != "" && !replayable(r.items[i].latest.Raw):
			r.items[i].latest, r.items[i].done = whole, true
		}
	}
	return nil
}

func (r *reply) setUsage(usage gjson.Result) {
	u := &r.usage
	u.CacheRead = wire.Count(usage.Get("input_tokens_details.cached_tokens"), 0)
	u.CacheWrite = wire.Count(usage.Get("input_tokens_details.cache_write_tokens"), 0)
	u.Input = max(wire.Count(usage.Get("input_tokens"), 0)-u.CacheRead-u.CacheWrite, 0)
	u.Output = wire.Count(usage.Get("output_tokens"), 0)
}

func (r *reply) Content() (blocks []providers.Block) {
	for _, it := range r.items {
		whole := gjson.Parse(strings.ToValidUTF8(it.latest.Raw, "\uFFFD"))
		id := strings.Clone(whole.Get("id").Str)
		switch whole.Get("type").Str {
		case "reasoning":
			thinking := it.body(cmp.Or(joined(whole.Get("summary"), "\n\n"), joined(whole.Get("content"), "\n\n")))
			blocks = append(blocks, providers.Block{Type: providers.BlockThinking, Thinking: thinking, ThinkingSignature: strings.Clone(whole.Raw)})
		case "message":
			if text := it.body(joined(whole.Get("content"), "")); !wire.Blank(text) {
				signature := wire.JSON(label{id, whole.Get("phase").Str})
				blocks = append(blocks, providers.Block{Type: providers.BlockText, Text: text, TextSignature: string(signature)})
			}
		case "function_call":
			call := wire.ToolCall(whole.Get("call_id").Str, whole.Get("name").Str, it.body(whole.Get("arguments").String()))
			call.ThoughtSignature = id
			blocks = append(blocks, call)
		}
	}
	return blocks
}

// body chooses between an item's final text and the one that was streamed.
func (it *item) body(final string) string {
	if it.done && final != "" || it.streamed.Len() == 0 {
		return final
	}
	return wire.Text(&it.streamed)
}

func joined(parts gjson.Result, separator string) string {
	var texts []string
	for _, p := range parts.Array() {
		texts = append(texts, p.Get("text").Str+p.Get("refusal").Str)
	}
	return strings.Clone(strings.Join(texts, separator))
}
