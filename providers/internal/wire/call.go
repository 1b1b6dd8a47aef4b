package wire

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/packages/ssestream"
	"github.com/tidwall/gjson"

	"bot/providers"
)

const (
	// MaxBlocks bounds the calls and other blocks of one reply.
	MaxBlocks = 4096
	// maxStream is several times what the longest reply takes at a token a frame.
	maxStream    = 256 << 20
	maxErrorBody = 64 << 10

	// A host may hold the stream open after a finished reply. It gets this long
	// to send the usage, and then to free the connection for the next request.
	usageGrace = 5 * time.Second
	closeGrace = 100 * time.Millisecond
)

// Reply gathers one turn from the frames of a wire's stream.
type Reply interface {
	// Add takes a frame that is not an error. It returns a *Problem to give up.
	Add(frame gjson.Result) error
	Progress() Progress
	// Usage is the counts reported so far.
	Usage() providers.Usage
	// Content is asked for once the reply is finished.
	Content() []providers.Block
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
	access, err := c.Access(ctx)
	if err == nil {
		err = c.exchange(ctx, url, access, body, reply)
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

func (c *Config) exchange(ctx context.Context, url string, access *Access, body *Body, reply Reply) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	idle := time.AfterFunc(c.Idle, cancel)
	defer idle.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
	if err != nil {
		return &Problem{Kind: providers.Fatal, What: "has a malformed base URL"}
	}
	request.Header, request.ContentLength, request.GetBody = access.Header, body.size, body.open
	request.Body, _ = body.open()
	if access.Sign != nil {
		request.Header = access.Header.Clone()
		if err := access.Sign(request, body); err != nil {
			return &Problem{Kind: providers.Fatal, What: "has a credential that cannot sign", Cause: err.Error()}
		}
	}
	response, err := c.Client.Do(request)
	if err != nil {
		return c.interrupted(ctx, "could not be reached", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		idle.Reset(min(c.Idle, usageGrace))
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status is enough to go on
		return refusal(response, string(text))
	}
	return c.read(ctx, response, reply, idle)
}

func (c *Config) read(ctx context.Context, response *http.Response, reply Reply, idle *time.Timer) error {
	stream := &stream{ReadCloser: response.Body, keep: !strings.Contains(response.Header.Get("Content-Type"), "event-stream")}
	var events Events
	if c.Decode != nil {
		events = c.Decode(stream)
	} else {
		events = ssestream.NewDecoder(&http.Response{Body: stream})
	}
	var seen Progress
	for !seen.Closed && events.Next() {
		stream.keep, stream.start = false, nil
		event := events.Event()
		data := strings.TrimSpace(string(event.Data))
		if data == "[DONE]" {
			seen.Closed, seen.Finished = true, seen.Finished || !c.Compat.SupportsFinishReason
			break
		}
		if seen.Finished && !valid(data) {
			continue // only the usage can have been cut
		}
		if err := deliver(event.Type, data, reply); err != nil {
			return err
		}
		if now := reply.Progress(); now != seen {
			if seen = now; seen.Finished {
				idle.Reset(min(c.Idle, usageGrace))
			} else {
				idle.Reset(c.Idle)
			}
		}
	}
	switch {
	case seen.Finished:
		idle.Reset(closeGrace)
		_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody) // only to reuse the connection
		if seen.Stopped != "" {
			return stopped(seen.Stopped) // only now, because its usage comes last
		}
		return nil
	case events.Err() != nil:
		return c.interrupted(ctx, "cut its stream", events.Err())
	case !Blank(string(stream.start)):
		return notAStream(response, string(stream.start))
	}
	return &Problem{Kind: providers.Transient, What: "ended its stream before the reply was finished"}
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

var errTooLong = errors.New("the reply is longer than 256 MiB")

// stream is a response's body, bounded, with its last frame ended.
type stream struct {
	io.ReadCloser
	size  int
	ended bool
	keep  bool   // whether the body may turn out to be no stream at all
	start []byte // if so, how it began
}

func (s *stream) Read(p []byte) (int, error) {
	if s.ended {
		return copy(p, "\n\n"), io.EOF
	}
	n, err := s.ReadCloser.Read(p)
	if s.keep && len(s.start) < maxErrorBody {
		s.start = append(s.start, p[:n]...)
	}
	if s.size += n; s.size > maxStream {
		return n, errTooLong
	}
	if s.ended = errors.Is(err, io.EOF); s.ended {
		return n, nil
	}
	return n, err
}

// Text returns a streamed text as valid UTF-8.
func Text(b *strings.Builder) string { return strings.ToValidUTF8(b.String(), "\uFFFD") }

// Count returns a token count, or previous if the frame gave none.
func Count(value gjson.Result, previous int) int {
	const implausible = 1 << 40
	if n := value.Int(); n > 0 && n < implausible {
		return int(n)
	}
	return previous
}

// ToolCall is providers.ToolCall for a call that may have come without the
// name that hosts require when it is replayed.
func ToolCall(id, name, arguments string) providers.Block {
	if name == "" {
		name = "unnamed"
	}
	return providers.ToolCall(strings.Clone(id), strings.Clone(name), []byte(arguments))
}
