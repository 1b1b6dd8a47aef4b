package model

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
)

// stream writes a reply as server-sent events.
type stream struct {
	w            http.ResponseWriter
	trickle, cut bool
}

func newStream(w http.ResponseWriter, trickle, cut bool) *stream {
	w.Header().Set("Content-Type", "text/event-stream")
	return &stream{w, trickle, cut}
}

func (s *stream) frame(format string, args ...any) {
	fmt.Fprintf(s.w, "data: "+format+"\n\n", args...)
	if s.trickle {
		s.flush()
	}
}

// event is a frame that is named, as Anthropic's are.
func (s *stream) event(name, members string, args ...any) {
	fmt.Fprintf(s.w, "event: %s\n", name)
	s.frame(`{"type":"`+name+`"`+members+"}", args...)
}

func (s *stream) flush() { _ = http.NewResponseController(s.w).Flush() }

// stopReason picks the word that ends a turn, unless the turn is to have no end.
func (s *stream) stopReason(reply Reply, finished, calling, truncated string) string {
	switch {
	case s.cut:
		s.flush()
		panic(http.ErrAbortHandler)
	case reply.Truncated:
		return truncated
	case len(reply.Calls) > 0:
		return calling
	}
	return finished
}

func streamCompletion(s *stream, request *Request, reply Reply) {
	const delta = `{"object":"chat.completion.chunk","choices":[{"index":0,"delta":`
	s.frame(delta + `{"role":"assistant"}}]}`)
	for piece := range pieces(reply.Say, reply.Deltas) {
		s.frame(delta+`{"content":%s}}]}`, piece)
	}
	for i, call := range reply.Calls {
		s.frame(delta+`{"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%s,"arguments":""}}]}}]}`, i, callID(request, i), encoded(call.Tool))
		for piece := range pieces(encoded(call.Args), reply.Deltas) {
			s.frame(delta+`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}}]}`, i, piece)
		}
	}
	s.frame(delta+`{},"finish_reason":%q}]}`, s.stopReason(reply, "stop", "tool_calls", "length"))
	if !reply.Uncounted {
		s.frame(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`, InputTokens, OutputTokens)
	}
	s.frame("[DONE]")
}

func streamMessage(s *stream, request *Request, reply Reply) {
	s.event("message_start", `,"message":{"id":"msg_%d","type":"message","role":"assistant","content":[],"usage":{"input_tokens":%d,"output_tokens":0}}`, request.Turn(), InputTokens)
	index := 0
	block := func(start, deltaType, field, content string) {
		s.event("content_block_start", `,"index":%d,"content_block":%s`, index, start)
		for piece := range pieces(content, reply.Deltas) {
			s.event("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, index, deltaType, field, piece)
		}
		s.event("content_block_stop", `,"index":%d`, index)
		index++
	}
	if reply.Say != "" {
		block(`{"type":"text","text":""}`, "text_delta", "text", reply.Say)
	}
	for i, call := range reply.Calls {
		start := fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%s,"input":{}}`, callID(request, i), encoded(call.Tool))
		block(start, "input_json_delta", "partial_json", encoded(call.Args))
	}
	s.event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, s.stopReason(reply, "end_turn", "tool_use", "max_tokens"), OutputTokens)
	s.event("message_stop", "")
}

func callID(request *Request, i int) string { return fmt.Sprintf("call_%d_%d", request.Turn(), i) }

// pieces yields text as at most n JSON strings, none of them empty.
func pieces(text string, n int) iter.Seq[string] {
	return func(yield func(string) bool) {
		runes := []rune(text)
		count := min(max(n, 1), len(runes))
		for i := range count {
			if !yield(encoded(string(runes[len(runes)*i/count : len(runes)*(i+1)/count]))) {
				return
			}
		}
	}
}

// encoded is for values of our own making, so an error is a bug in the caller.
func encoded(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
