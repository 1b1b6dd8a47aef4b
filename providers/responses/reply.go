package responses

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"bot/providers"
	"bot/providers/internal/wire"
)

// reply gathers a turn from the events of a stream. Only what is kept goes
// through the SDK's types: its union of all events is too costly for each delta.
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
	if oversized(whole) {
		return wire.TooManyBlocks()
	}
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
	r.setUsage(decode[sdk.ResponseUsage](response.Get("usage").Raw))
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
	if len(output) > wire.MaxBlocks || slices.ContainsFunc(output, oversized) {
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

func oversized(whole gjson.Result) bool {
	return whole.Get("content.#").Int()+whole.Get("summary.#").Int() > wire.MaxBlocks
}

// decode leaves empty what a host gave in the wrong shape.
func decode[T any, P interface {
	*T
	UnmarshalJSON([]byte) error
}](raw string) *T {
	var value T
	_ = P(&value).UnmarshalJSON([]byte(raw))
	return &value
}

func (r *reply) setUsage(usage *sdk.ResponseUsage) {
	u := &r.usage
	u.CacheRead = wire.Tokens(usage.InputTokensDetails.CachedTokens)
	u.CacheWrite = wire.Tokens(usage.InputTokensDetails.CacheWriteTokens)
	u.Input = max(wire.Tokens(usage.InputTokens)-u.CacheRead-u.CacheWrite, 0)
	u.Output = wire.Tokens(usage.OutputTokens)
}

func (r *reply) Content() (blocks []providers.Block) {
	for _, it := range r.items {
		switch raw := strings.ToValidUTF8(it.latest.Raw, "\uFFFD"); it.latest.Get("type").Str {
		case "reasoning":
			blocks = append(blocks, it.thinking(decode[sdk.ResponseReasoningItem](raw)))
		case "message":
			if text := it.text(decode[sdk.ResponseOutputMessage](raw)); !wire.Blank(text.Text) {
				blocks = append(blocks, text)
			}
		case "function_call":
			blocks = append(blocks, it.call(decode[sdk.ResponseFunctionToolCall](raw)))
		}
	}
	return blocks
}

func (it *item) thinking(whole *sdk.ResponseReasoningItem) providers.Block {
	var summary, content []string
	for _, part := range whole.Summary {
		summary = append(summary, part.Text)
	}
	for _, part := range whole.Content {
		content = append(content, part.Text)
	}
	thinking := it.body(cmp.Or(strings.Join(summary, "\n\n"), strings.Join(content, "\n\n")))
	return providers.Block{Type: providers.BlockThinking, Thinking: thinking, ThinkingSignature: whole.RawJSON()}
}

func (it *item) text(whole *sdk.ResponseOutputMessage) providers.Block {
	var said strings.Builder
	for _, part := range whole.Content {
		said.WriteString(part.Text + part.Refusal)
	}
	signature := wire.JSON(label{whole.ID, string(whole.Phase)})
	return providers.Block{Type: providers.BlockText, Text: it.body(said.String()), TextSignature: string(signature)}
}

func (it *item) call(whole *sdk.ResponseFunctionToolCall) providers.Block {
	if !whole.JSON.Arguments.Valid() { // some hosts send the object itself
		whole.Arguments = it.latest.Get("arguments").String()
	}
	call := wire.ToolCall(whole.CallID, whole.Name, it.body(whole.Arguments))
	call.ThoughtSignature = strings.Clone(whole.ID)
	return call
}

// body chooses between an item's final text and the one that was streamed.
func (it *item) body(final string) string {
	if it.done && final != "" || it.streamed.Len() == 0 {
		return final
	}
	return wire.Text(&it.streamed)
}
