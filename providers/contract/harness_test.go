package contract

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"bot/providers"
	_ "bot/providers/bedrock"
	"bot/providers/connect"
	_ "bot/providers/responses"
	_ "bot/providers/vertex"
)

const testKey = "canary-7f3a9c"

// dialect is a host's side of one wire API.
type dialect interface {
	api() string
	// frames returns a turn's events, each without its closing blank line.
	frames(t turn) []string
	ping() string
	// read returns a request's conversation, or why the service would refuse it.
	read(r *http.Request, body []byte) ([]said, error)
}

var dialects = []dialect{completions{}, messages{}, responses{}, azure{}, gemini{}, vertex{}, bedrock{}, mistral{}}

// conformers hold requests to the types of a wire's official SDK, by wire API.
var conformers = map[string]func(body []byte) error{}

// turn is a reply in no wire's terms. Every turn uses 100 fresh, 30 cached and
// 20 output tokens.
type turn struct {
	thinking string
	text     []string // one delta each
	calls    []call
	end      ending
}

type call struct{ id, name, arguments string }

type ending int

const (
	stopped ending = iota
	calledTools
	truncated
	filtered
	unfinished // no finish event
)

// said is one thing in a request's conversation.
type said struct{ kind, id, text string }

// host serves one answer per request, repeating the last.
type host struct {
	*httptest.Server
	model       providers.Model
	connections atomic.Int64

	mu       sync.Mutex
	bodies   []string
	heard    [][]said
	requests []*http.Request
}

type setup struct {
	id        string // of the model, if not m
	model     string // more members of the model's entry in models.json
	reasoning string
	query     string // of the base URL
	env       []string
}

func eachWire(t *testing.T, test func(*testing.T, dialect)) {
	t.Parallel()
	for _, d := range dialects {
		t.Run(d.api(), func(t *testing.T) {
			t.Parallel()
			test(t, d)
		})
	}
}

func serve(t *testing.T, d dialect, s setup, answers ...http.HandlerFunc) *host {
	t.Helper()
	h := &host{}
	h.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		heard, err := d.read(r, body)
		if check := conformers[d.api()]; err == nil && check != nil {
			err = check(body)
		}
		if err != nil || !utf8.Valid(body) {
			t.Errorf("the service would refuse this request: %v\n%.2000s", err, body)
		}
		h.mu.Lock()
		answer := answers[min(len(h.bodies), len(answers)-1)]
		h.bodies, h.heard, h.requests = append(h.bodies, string(body)), append(h.heard, heard), append(h.requests, r)
		h.mu.Unlock()
		answer(w, r)
	}))
	h.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			h.connections.Add(1)
		}
	}
	h.Start()
	t.Cleanup(h.Close)
	h.model = resolve(t, d, h.URL, s)
	return h
}

func resolve(t testing.TB, d dialect, url string, s setup) providers.Model {
	t.Helper()
	dir, id := filepath.Join(t.TempDir(), "pi"), cmp.Or(s.id, "m")
	file := fmt.Sprintf(`{"providers":{"p":{"baseUrl":%q,"api":%q,"apiKey":%q,"models":[{"id":%q,%s}]}}}`, url+"/v1"+s.query, d.api(), testKey, id, s.model)
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "models.json"), []byte(file), 0o600)); err != nil {
		t.Fatal(err)
	}
	resolver := connect.New(connect.Config{Environ: append(s.env, "PI_CODING_AGENT_DIR="+dir, "AWS_EC2_METADATA_DISABLED=true"), MaxConnections: 4096})
	model, err := resolver.Resolve(t.Context(), connect.Choice{Provider: "p", Model: id, Reasoning: s.reasoning})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

var bash = &providers.Tool{Name: "bash", Description: "Run a command.", Parameters: json.RawMessage(`{"type":"object"}`)}

func request(history ...*providers.Message) *providers.Request {
	return &providers.Request{
		System: "Be brief.", Tools: []*providers.Tool{bash, {Name: "clean-temp"}}, Session: "s1",
		Messages: append([]*providers.Message{providers.User("go")}, history...),
	}
}

func (h *host) ask(t *testing.T, history ...*providers.Message) *providers.Message {
	t.Helper()
	reply, err := h.model.Complete(t.Context(), request(history...))
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func (h *host) fail(t *testing.T, kind providers.FailureKind, mention string) providers.Failure {
	t.Helper()
	reply, err := h.model.Complete(t.Context(), request())
	failure, ok := errors.AsType[*providers.Failure](err)
	if !ok || reply != nil || failure.Kind != kind || !strings.Contains(failure.Message, mention) {
		t.Fatalf("got %v, %#v; want a %v failure mentioning %q", reply, err, kind, mention)
	}
	return *failure
}

// lastHeard returns the latest conversation after its opening message.
func (h *host) lastHeard() []said {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.heard[len(h.heard)-1][1:]
}

// sent returns a field of the latest request as JSON, or "" if it is absent.
func (h *host) sent(path string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return gjson.Get(h.bodies[len(h.bodies)-1], path).Raw
}

// stream ends each frame, unless it is a binary one that opens with its length.
func stream(frames ...string) string {
	var joined strings.Builder
	for _, frame := range frames {
		if joined.WriteString(frame); !binary(frame) {
			joined.WriteString("\n\n")
		}
	}
	return joined.String()
}

func binary(frame string) bool { return strings.HasPrefix(frame, "\x00") }

func send(w http.ResponseWriter, text string) {
	if w.Header().Set("Content-Type", "text/event-stream"); binary(text) {
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	}
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

func raw(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { send(w, text) }
}

func say(d dialect, t turn) http.HandlerFunc { return raw(stream(d.frames(t)...)) }

func status(code int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

func result(call providers.Block, text string) *providers.Message {
	return providers.ToolResult(call, []providers.Block{providers.Text(text)}, false)
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// halves splits s between characters.
func halves(s string) []string {
	runes := []rune(s)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// only refuses an object that has members other than those named.
func only(object gjson.Result, names string) error {
	for name := range object.Map() {
		if !slices.Contains(strings.Fields(names), name) {
			return fmt.Errorf("unknown field %q in %.200s", name, object.Raw)
		}
	}
	return nil
}

// pairing checks that ids are unique and each call is answered at once.
func pairing(conversation []said) error {
	seen, open := map[string]bool{}, map[string]bool{}
	for _, s := range conversation {
		switch {
		case s.kind == "call" && (s.id == "" || seen[s.id] || !gjson.Valid(s.text) || !gjson.Parse(s.text).IsObject()):
			return fmt.Errorf("call %q needs an id of its own and an object as arguments", s.id)
		case s.kind == "call":
			seen[s.id], open[s.id] = true, true
		case s.kind == "result" && !open[s.id]:
			return fmt.Errorf("result %q answers no call", s.id)
		case s.kind == "result":
			delete(open, s.id)
		case s.kind == "user" && len(open) > 0:
			return errors.New("a message comes between a call and its result")
		}
		if s.kind != "thinking" && strings.TrimSpace(s.text) == "" {
			return fmt.Errorf("a %s is empty", s.kind)
		}
	}
	if len(open) > 0 {
		return errors.New("a call has no result")
	}
	return nil
}
