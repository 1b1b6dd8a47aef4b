package contract

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"bot/providers"
)

func TestOddFraming(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		frames := d.frames(turn{text: []string{"hé", "llo"}})
		noisy := strings.Join(frames, "\n\n: hi\n\nretry: 9\n\ndata:\n\ndata: keep-alive\n\n"+d.ping()+"\n\n") + "\n\n"
		if binary(frames[0]) {
			noisy = strings.Join(frames, d.ping())
		}
		answers := map[string]http.HandlerFunc{
			"noise":       raw(noisy),
			"mislabelled": status(200, noisy, "Content-Type", "application/json"),
			"byte by byte": func(w http.ResponseWriter, _ *http.Request) {
				for i := range len(noisy) {
					send(w, noisy[i:i+1])
				}
			},
			"held open": func(w http.ResponseWriter, r *http.Request) {
				send(w, noisy)
				<-r.Context().Done()
			},
		}
		if !binary(noisy) {
			answers["CRLF"] = raw(strings.ReplaceAll(noisy, "\n", "\r\n"))
			answers["no space"] = raw(strings.ReplaceAll(noisy, "data: ", "data:"))
			answers["no last blank"] = raw(strings.Join(frames, "\n\n"))
		}
		if last := frames[len(frames)-1]; last == "data: [DONE]" || strings.Contains(last, "message_stop") {
			answers["no farewell"] = raw(strings.Join(frames[:len(frames)-1], "\n\n"))
		}
		for name, answer := range answers {
			if reply := serve(t, d, setup{}, answer).ask(t); reply.Text() != "héllo" || reply.Usage.TotalTokens != 150 {
				t.Errorf("%s: got %+v", name, reply)
			}
		}
		huge := strings.Repeat("x", 2<<20)
		if serve(t, d, setup{}, say(d, turn{text: []string{huge}})).ask(t).Text() != huge {
			t.Error("a 2 MiB frame was changed")
		}
	})
}

func TestAStreamCutAnywhereIsNeverATurn(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		whole := stream(d.frames(turn{text: []string{"a"}, calls: []call{{"a", "write", `{"path":"f"}`}}, end: unfinished})...)
		var answers []http.HandlerFunc
		for end := len(whole); end >= 0; end -= 7 {
			answers = append(answers, raw(whole[:end]), func(w http.ResponseWriter, _ *http.Request) {
				send(w, whole[:end])
				panic(http.ErrAbortHandler)
			})
		}
		h := serve(t, d, setup{}, answers...)
		for range answers {
			h.fail(t, providers.Transient, "")
		}
	})
}

func TestIdleLimit(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		begun := stream(d.frames(turn{text: []string{"a"}, end: unfinished})...)
		for _, answer := range []http.HandlerFunc{
			func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
			func(w http.ResponseWriter, r *http.Request) { send(w, ""); <-r.Context().Done() },
			func(w http.ResponseWriter, r *http.Request) {
				for send(w, begun); r.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
					if send(w, stream(d.ping())); !binary(begun) {
						send(w, stream(": ping"))
					}
				}
			},
		} {
			serve(t, d, setup{env: []string{"BOT_IDLE_SECONDS=0.1"}}, answer).fail(t, providers.Transient, "sent nothing new for 100ms")
		}
	})
}

func TestSlowDeltasOutliveTheIdleLimit(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		want := strings.Repeat("a", 60)
		h := serve(t, d, setup{env: []string{"BOT_IDLE_SECONDS=1"}}, func(w http.ResponseWriter, _ *http.Request) {
			for _, frame := range d.frames(turn{text: strings.Split(want, "")}) {
				send(w, stream(frame))
				time.Sleep(20 * time.Millisecond)
			}
		})
		if got := h.ask(t).Text(); got != want {
			t.Error(got)
		}
	})
}

func TestCancellationIsNotAFailure(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		h := serve(t, d, setup{}, func(w http.ResponseWriter, r *http.Request) {
			send(w, stream(d.frames(turn{text: []string{"a"}, end: unfinished})...))
			cancel()
			<-r.Context().Done()
		})
		if _, err := h.model.Complete(ctx, request()); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func TestErrorsUnderStatus200(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		serve(t, d, setup{}, status(200, "<html>\n\n<h1>Sign in</h1></html>")).fail(t, providers.Fatal, "text/html")
		serve(t, d, setup{}, status(200, `{"error":{"code":"insufficient_quota"}}`)).fail(t, providers.Quota, "quota")
		begun := stream(d.frames(turn{text: []string{"par"}, end: unfinished})...)
		if binary(begun) {
			return // see TestBedrockExceptions
		}
		for frame, kind := range map[string]providers.FailureKind{
			`data: {"error":{"type":"overloaded_error","message":"busy"}}`:                            providers.RateLimited,
			"event: error\n" + `data: {"type":"error","error":{"type":"api_error","message":"busy"}}`: providers.Transient,
			`data: {"error":{"type":"invalid_request_error","message":"busy"}}`:                       providers.Fatal,
			`data: {"error":{"code":429,"message":"busy"},"choices":[]}`:                              providers.RateLimited,
			`data: {"error":"busy"}`:   providers.Transient,
			"event: error\ndata: busy": providers.Transient,
		} {
			serve(t, d, setup{}, raw(begun+stream(frame))).fail(t, kind, "busy")
		}
		serve(t, d, setup{}, raw(`data: {"a":`+strings.Repeat("[", 1<<20)+"\n\n")).fail(t, providers.Transient, "not JSON")
	})
}

func TestRefusals(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		for _, c := range []struct {
			status int
			body   string
			kind   providers.FailureKind
			says   string
		}{
			{400, `{"error":{"message":"bad","type":"invalid_request_error","code":"E1"}}`, providers.Fatal, "provider p answered 400 Bad Request: bad [E1]"},
			{404, `{"detail":"no such model"}`, providers.Fatal, "no such model"},
			{400, `{"error":{"code":"context_length_exceeded"}}`, providers.Overflow, "context_length_exceeded"},
			{400, `{"error":{"message":"Prompt is too long: 9 > 8"}}`, providers.Overflow, ""},
			{500, `{"error":{"message":"request exceeds the available context size"}}`, providers.Overflow, ""},
			{400, ``, providers.Overflow, ""},
			{413, `<html>too large</html>`, providers.Overflow, ""},
			{429, `{"message":"Too many tokens, please wait"}`, providers.RateLimited, ""},
			{429, `{"error":{"message":"Rate limit reached. Upgrade at /settings/billing"}}`, providers.RateLimited, ""},
			{429, `[{"error":{"message":"You exceeded your current quota. Please retry in 3s"}}]`, providers.RateLimited, ""},
			{429, `{"error":{"code":429,"message":"Quota exceeded for requests_per_minute_per_project"}}`, providers.RateLimited, ""},
			{429, `{"error":{"message":"Please retry in 3s","details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}`, providers.Quota, ""},
			{529, ``, providers.RateLimited, "529"},
			{429, `{"error":{"code":"insufficient_quota"}}`, providers.Quota, "no quota left"},
			{400, `{"error":{"message":"Your credit balance is too low"}}`, providers.Quota, ""},
			{402, ``, providers.Quota, ""},
			{401, `{"error":{"message":"bad key \u0063anary-7f3a9c"}}`, providers.Rejected, "bad key [redacted]"},
			{403, `{"error":{"message":"input was flagged"}}`, providers.Fatal, ""},
			{502, "<html>\n\x1b[2J\xff gateway</html>", providers.Transient, `<html> \x1b[2J\xff gateway`},
			{408, ``, providers.Transient, ""},
			{500, `{"message":"` + strings.Repeat("é", 996) + testKey + strings.Repeat("é", 999) + `"}`, providers.Transient, ""},
		} {
			got := serve(t, d, setup{}, status(c.status, c.body)).fail(t, c.kind, c.says).Message
			if len(got) > 2048 || !utf8.ValidString(got) || strings.Contains(got, testKey[:4]) {
				t.Errorf("unsafe message %q", got)
			}
		}
	})
}

func TestRetryAfter(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		for value, want := range map[string]time.Duration{
			"2": 2 * time.Second, "0.5": time.Second / 2, "junk": 0, "": 0, "-1": 0, "NaN": 0,
			"Sun, 06 Nov 1994 08:49:40 GMT": 3 * time.Second, "Sun, 06 Nov 1994 08:00:00 GMT": 0,
		} {
			answer := status(429, "", "Retry-After", value, "Date", "Sun, 06 Nov 1994 08:49:37 GMT")
			if got := serve(t, d, setup{}, answer).fail(t, providers.RateLimited, "").RetryAfter; got != want {
				t.Errorf("%q: got %v, want %v", value, got, want)
			}
		}
		if got := serve(t, d, setup{}, status(503, "", "Retry-After-Ms", "250")).fail(t, providers.Transient, "").RetryAfter; got != time.Second/4 {
			t.Error(got)
		}
		if got := serve(t, d, setup{}, status(429, `{"error":{"details":[{},{"retryDelay":"7s"}]}}`)).fail(t, providers.RateLimited, "").RetryAfter; got != 7*time.Second {
			t.Error(got)
		}
		for _, value := range []string{"86400", "1e300"} {
			serve(t, d, setup{}, status(429, "", "Retry-After", value)).fail(t, providers.Quota, "no quota left until 2")
		}
	})
}

func TestRedirects(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }))
		defer other.Close()
		serve(t, d, setup{}, status(307, "", "Location", other.URL)).fail(t, providers.Fatal, "not sent on to "+other.URL)

		h := serve(t, d, setup{}, status(308, "", "Location", "?again&alt=sse"), say(d, turn{text: []string{"a"}}))
		if h.ask(t).Text() != "a" || h.bodies[0] != h.bodies[1] {
			t.Errorf("the request was not repeated: %q", h.bodies)
		}
	})
}

func TestUntrustedCertificateIsFatal(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		defer server.Close()
		(&host{model: resolve(t, d, server.URL, setup{})}).fail(t, providers.Fatal, "certificate")
	})
}
