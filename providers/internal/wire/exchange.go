package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"bot/providers"
)

const (
	// maxStream is several times what the longest reply takes at a token a frame.
	maxStream    = 256 << 20
	maxErrorBody = 64 << 10

	// A host may hold the stream open after a finished reply. It gets this long
	// to send the usage, and then to free the connection for the next request.
	usageGrace = 5 * time.Second
	closeGrace = 100 * time.Millisecond
)

// Exchange is one request and its stream, under the idle limit. It also serves
// as an SDK's HTTP client, so every wire is let in, bounded and judged alike.
type Exchange struct {
	config   *Config
	access   *Access
	ctx      context.Context // ends when the call has gone idle
	idle     *time.Timer
	unsent   error // why Do failed, which an SDK may replace with its own error
	response *http.Response
	stream   *stream
	seen     Progress
}

func (c *Config) exchange(ctx context.Context, access *Access, talk func(context.Context, *Exchange) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	x := &Exchange{config: c, access: access, ctx: ctx, idle: time.AfterFunc(c.Idle, cancel)}
	defer func() {
		if x.idle.Stop(); x.response != nil {
			_ = x.response.Body.Close()
		}
	}()
	return talk(ctx, x)
}

// Do sends an SDK's request. Its headers are replaced by those of the Access, so
// nothing that the SDK found in the environment can leave. It gets the query of
// the base URL, which SDKs drop.
func (x *Exchange) Do(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	_, request.URL.RawQuery, _ = strings.Cut(x.config.BaseURL, "?")
	if request.GetBody == nil { // a redirect or a stale connection needs the body again
		whole := bytes.NewBuffer(make([]byte, 0, request.ContentLength+bytes.MinRead))
		if _, err := whole.ReadFrom(request.Body); err != nil {
			return nil, err
		}
		body := NewBody(1)
		body.Add(whole.Bytes())
		body.attach(request)
	}
	if x.unsent = x.send(request); x.unsent != nil {
		return nil, x.unsent
	}
	response := *x.response
	response.Body = io.NopCloser(x.stream)
	return &response, nil
}

// Unsent explains an SDK's failure to open a stream.
func (x *Exchange) Unsent(err error) error {
	switch {
	case x.unsent != nil:
		return x.unsent
	case x.ctx.Err() != nil:
		return x.config.interrupted(x.ctx, "could not be reached", err)
	}
	return &Problem{Kind: providers.Fatal, What: "could not be asked", Cause: err.Error()}
}

func (x *Exchange) send(request *http.Request) error {
	if request.Header = x.access.Header; x.access.Sign != nil {
		request.Header = request.Header.Clone()
		if err := x.access.Sign(request); err != nil {
			return &Problem{Kind: providers.Fatal, What: "has a credential that cannot sign", Cause: err.Error()}
		}
	}
	response, err := x.config.Client.Do(request) //nolint:bodyclose // exchange does
	if err != nil {
		return x.config.interrupted(x.ctx, "could not be reached", err)
	}
	if x.response = response; response.StatusCode != http.StatusOK {
		x.idle.Reset(min(x.config.Idle, usageGrace))
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status is enough to go on
		return refusal(response, string(text))
	}
	x.stream = &stream{ReadCloser: response.Body, keep: !strings.Contains(response.Header.Get("Content-Type"), "event-stream")}
	return nil
}

// Note is told the progress after each frame, and gives the host more time if there was any.
func (x *Exchange) Note(now Progress) {
	x.stream.begun.Store(true)
	switch {
	case now == x.seen:
	case now.Closed:
		x.idle.Reset(closeGrace)
	case now.Finished:
		x.idle.Reset(min(x.config.Idle, usageGrace))
	default:
		x.idle.Reset(x.config.Idle)
	}
	x.seen = now
}

// End judges a stream that has no more frames, given its decoder's error.
func (x *Exchange) End(err error) error {
	switch start := string(x.stream.start); {
	case x.seen.Finished && x.seen.Stopped != "":
		return stopped(x.seen.Stopped) // only now, because its usage comes last
	case x.seen.Finished:
		return nil
	case err != nil:
		return x.config.interrupted(x.ctx, "cut its stream", err)
	case !x.stream.begun.Load() && !Blank(start) && start[0] != 0: // a binary frame opens with a zero
		return notAStream(x.response, start)
	}
	return &Problem{Kind: providers.Transient, What: "ended its stream before the reply was finished"}
}

var errTooLong = errors.New("the reply is longer than 256 MiB")

// stream is a response's body, bounded, with its last frame ended.
type stream struct {
	io.ReadCloser
	size  int
	ended bool
	keep  bool        // whether the body may turn out to be no stream at all
	start []byte      // if so, how it began
	begun atomic.Bool // a frame has come; an SDK may read on another goroutine
}

func (s *stream) Read(p []byte) (int, error) {
	if s.ended {
		return copy(p, "\n\n"), io.EOF
	}
	n, err := s.ReadCloser.Read(p)
	if s.keep && !s.begun.Load() && len(s.start) < maxErrorBody {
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
