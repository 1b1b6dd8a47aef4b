package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/packages/ssestream"
	"github.com/tidwall/gjson"

	"bot/providers"
)

// MaxBlocks bounds the calls and other blocks of one reply.
const MaxBlocks = 4096

// Turn is a model's turn as far as it has come.
type Turn interface {
	Progress() Progress
	// Usage is the counts reported so far.
	Usage() providers.Usage
	// Content is asked for once the turn is finished.
	Content() []providers.Block
}

// Reply gathers a Turn from server-sent events.
type Reply interface {
	Turn
	// Add takes a frame that is not an error. It returns a *Problem to give up.
	Add(frame gjson.Result) error
}

// Progress is how far a reply has come.
type Progress struct {
	Size     int  // grows with real content only, so that pings keep no call alive
	Finished bool // the host has said why the turn ended
	Closed   bool // the host has said that no frame follows

	Truncated bool   // it ended at the output limit
	Stopped   string // the host's reason, if it ended in neither of the usual ways
}

// Call posts body to url and reads the streamed answer into reply.
func (c *Config) Call(ctx context.Context, url string, req *providers.Request, body *Body, reply Reply) (*providers.Message, error) {
	return c.Converse(ctx, req, reply, func(ctx context.Context, x *Exchange) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
		if err != nil {
			return &Problem{Kind: providers.Fatal, What: "has a malformed base URL"}
		}
		body.attach(request)
		if err := x.send(request); err != nil {
			return err
		}
		return x.Read(reply)
	})
}

// Converse has talk fill reply over one Exchange, and gives the turn or the failure.
func (c *Config) Converse(ctx context.Context, req *providers.Request, reply Turn, talk func(context.Context, *Exchange) error) (*providers.Message, error) {
	access, err := c.Access(ctx)
	if err == nil {
		err = c.exchange(ctx, access, talk)
	}
	usage := reply.Usage().Priced(c.Price)
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, c.failure(err, access, usage)
	}
	content := reply.Content()
	distinguishCalls(content, req.Messages)
	message := providers.Assistant(c.Info, content, providers.StopFinished)
	message.Usage = usage
	if reply.Progress().Truncated {
		message.StopReason = providers.StopLength
	} else if slices.ContainsFunc(content, func(b providers.Block) bool { return b.Type == providers.BlockToolCall }) {
		message.StopReason = providers.StopToolUse
	}
	return message, nil
}

// Read passes the server-sent events of the response to reply.
func (x *Exchange) Read(reply Reply) error {
	events := ssestream.NewDecoder(&http.Response{Body: x.stream})
	for !x.seen.Closed && events.Next() {
		x.stream.begun.Store(true)
		event := events.Event()
		data := strings.TrimSpace(string(event.Data))
		if data == "[DONE]" {
			x.seen.Finished = x.seen.Finished || !x.config.Compat.SupportsFinishReason
			break
		}
		if x.seen.Finished && !valid(data) {
			continue // only the usage can have been cut
		}
		if err := deliver(event.Type, data, reply); err != nil {
			return err
		}
		x.Note(reply.Progress())
	}
	if x.seen.Finished {
		x.idle.Reset(closeGrace)
		_, _ = io.CopyN(io.Discard, x.response.Body, maxErrorBody) // only to reuse the connection
	}
	return x.End(events.Err())
}

func deliver(event, data string, reply Reply) error {
	if event == "error" {
		return StreamError(data)
	}
	if event == "ping" || !strings.HasPrefix(data, "{") {
		return nil // keep-alives come in many spellings
	}
	if !valid(data) {
		return &Problem{Kind: providers.Transient, What: "sent a frame that is not JSON"}
	}
	frame := gjson.Parse(data)
	if strings.Contains(data, `"error"`) && isError(frame) {
		return StreamError(data)
	}
	return reply.Add(frame)
}

// valid leaves long text to the slower checker, which alone bounds nesting.
func valid(data string) bool {
	if len(data) > 8<<10 {
		return json.Valid([]byte(data))
	}
	return gjson.Valid(data)
}

func isError(frame gjson.Result) bool {
	reported := frame.Get("error")
	return reported.Str != "" || len(reported.Map()) > 0 ||
		frame.Get("type").Str == "error" || frame.Get("object").Str == "error"
}

// Text returns a streamed text as valid UTF-8.
func Text(b *strings.Builder) string { return strings.ToValidUTF8(b.String(), "\uFFFD") }

// Count returns a token count, or previous if the frame gave none.
func Count(value gjson.Result, previous int) int { return cmp.Or(Tokens(value.Int()), previous) }

// Tokens returns a host's count, or 0 if that cannot be one.
func Tokens(count int64) int {
	const implausible = 1 << 40
	if count < 0 || count >= implausible {
		return 0
	}
	return int(count)
}

// ToolCall is providers.ToolCall for a call that may have come without the
// name that hosts require when it is replayed.
func ToolCall(id, name, arguments string) providers.Block {
	if name == "" {
		name = "unnamed"
	}
	return providers.ToolCall(strings.Clone(id), strings.Clone(name), []byte(arguments))
}
