package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bot/internal/record"
	"bot/soak/model"
	"bot/supervision/spawner"
)

const listsServer = "---\nmcp: [s]\n---\n"

// withServer defines the server s, and makes a flow of one stage that lists it.
func withServer(t *testing.T, entry string, turns ...string) *trial {
	t.Helper()
	r := newTrial(t, map[string]string{"a/flows/f/01-do.md": listsServer + "Do it."})
	r.defineServer(entry)
	r.script(append(turns, "output ok", "say done")...)
	return r
}

func (r *trial) defineServer(entry string) {
	r.must(os.MkdirAll(r.dir+"/home", 0o700))
	r.write("home/mcp.json", `{"mcpServers": {"s": `+entry+`}}`)
}

// wantResults requires each of the stage's first tool results to hold its text.
func (r *trial) wantResults(want ...string) {
	r.Helper()
	messages, err := readJSONLines(r.runDir() + "/stages/01-do/1/session.jsonl")
	r.must(err)
	results := slices.DeleteFunc(messages, func(message any) bool { return spellField(message, "role") != "toolResult" })
	for i, text := range want {
		if got := spellField(results[i], "content.text"); !strings.Contains(got, text) {
			r.Errorf("result %d is %.400q, want %q in it", i+1, got, text)
		}
	}
}

func calling(tool string, arguments model.Args) model.Step {
	return model.Step{Reply: model.Reply{Calls: []model.Call{{Tool: tool, Args: arguments}}}}
}

func TestAThousandItemsShareOneServer(t *testing.T) {
	t.Parallel()
	r := newTrial(t, withFanout(1000, 64, map[string]string{
		"a/subflows/one/01-do.md": listsServer + model.Script(calling("s__echo", model.Args{"text": "it"}), model.Step{Reply: writesOutput}),
	}))
	provider := r.serve(model.Completions, model.Config{})
	r.defineServer(`{"command": "fake-mcp"}`)
	r.start("")
	r.finish(0)
	r.wantDead(r.awaitPID("started")) // which holds one pid
	heard, lists := 0, map[string]bool{}
	for _, request := range provider.Requests() {
		var body struct{ Tools json.RawMessage }
		r.must(json.Unmarshal(request.Body, &body))
		if lists[string(body.Tools)] = true; request.Last() == "heard it" {
			heard++
		}
	}
	if heard != 1000 || len(lists) != 1 {
		t.Errorf("%d items heard the server, and they were sent %d different lists of tools", heard, len(lists))
	}
}

func TestMoreToolsThanAnAPITakesRefuseTheRun(t *testing.T) {
	var names, entries []string
	for i := range 14 { // of nine tools each
		names = append(names, fmt.Sprint("s", i))
		entries = append(entries, fmt.Sprintf(`"s%d": {"command": "fake-mcp"}`, i))
	}
	withProvider(t, func(*model.Request) model.Reply { return model.Reply{Say: "done"} }, fmt.Sprintf(`
scaffold a
provider
start 2 ./a/f go
stderr '01-do.md gets 126 tools from s0 and .* has room for 118'
exec bash -c 'for pid in $(cat started); do kill -0 $pid && exit 1; done; ls -A home/runs'
! stdout .

-- home/mcp.json --
{"mcpServers": {%s}}
-- a/flows/f/01-do.md --
---
mcp: [%s]
---
Do it.
`, strings.Join(entries, ","), strings.Join(names, ",")))
}

func TestAServersImageReachesTheModelUnderItsTrueType(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{"a/flows/f/01-do.md": listsServer + model.Script(calling("s__picture", model.Args{}), model.Step{Reply: writesOutput})})
	provider := r.serve(model.Anthropic, model.Config{})
	r.write("pi/models.json", strings.Replace(r.read("pi/models.json"), `"contextWindow"`, `"input":["text","image"],"contextWindow"`, 1))
	r.defineServer(`{"command": "fake-mcp"}`)
	r.start("")
	r.finish(0)
	if body := string(provider.Requests()[1].Body); !strings.Contains(body, `"image/png"`) || !strings.Contains(body, "iVBORw0KGgo") {
		t.Errorf("the model was sent %s", body)
	}
}

func TestAServerEndsWithASignalledRun(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		r := withServer(t, `{"command": "fake-mcp"}`, "s__hang {}")
		r.start("--script script.json")
		pid := r.awaitPID("hanging")
		if groups, _ := spawner.ReadEvidence(r.runDir() + "/" + record.GroupsDir); !slices.Contains(groups, pid) {
			t.Errorf("the evidence names %v, and not the server, %d", groups, pid)
		}
		if r.signal(sig); sig == syscall.SIGKILL {
			r.wantExit(-1)
			r.await("the server's end", func() bool { return syscall.Kill(pid, 0) != nil })
			continue
		}
		r.finish(143)
		r.wantEvents("unreconciled")
		r.wantDead(pid)
	}
}

func TestASignalDuringTheHealthCheckLeavesNothing(t *testing.T) {
	t.Parallel()
	r := withServer(t, `{"command": "fake-mcp", "args": ["mute"]}`)
	r.start("--script script.json")
	pid := r.awaitPID("started")
	r.signal(syscall.SIGINT)
	r.wantExit(130)
	if r.wantDead(pid); r.runDir() != "" {
		t.Errorf("%s was left", r.runDir())
	}
}

// A server that has stopped reading cannot even take the whole request.
func TestAFrozenServerIsReplaced(t *testing.T) {
	t.Parallel()
	r := withServer(t, `{"command": "fake-mcp", "timeoutSeconds": 2}`,
		"bash kill -STOP $(cat started)", `s__echo {"text":"`+strings.Repeat("x", 300_000)+`"}`, `s__echo {"text":"again"}`)
	r.start("--script script.json")
	r.finish(0)
	r.wantResults("", "was lost: it did not answer within 2 s", "heard again")
	for pid := range strings.FieldsSeq(r.read("started")) {
		number, _ := strconv.Atoi(pid)
		r.wantDead(number)
	}
}

func TestAServerOverHTTP(t *testing.T) {
	t.Parallel()
	for _, options := range []sdk.StreamableHTTPOptions{{}, {JSONResponse: true}} {
		const token = "canary-5c1e77"
		var forgotten, closed atomic.Bool
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return fakeMCP() }, &options)
		r := withServer(t, "{}",
			`s__echo {"text":"`+token+`"}`, "bash echo yes >forget; echo GH is ${GH:-unset}", "s__echo {}", `s__echo {"text":"again"}`,
			`s__big {"size":17000000}`, `s__echo {"text":"still"}`)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			switch {
			case request.Header.Get("Authorization") != "Bearer "+token:
				w.WriteHeader(http.StatusUnauthorized)
			case r.read("forget") != "" && !forgotten.Swap(true):
				w.WriteHeader(http.StatusNotFound)
			default:
				closed.Store(request.Method == http.MethodDelete)
				handler.ServeHTTP(w, request)
			}
		}))
		t.Cleanup(server.Close)
		r.defineServer(fmt.Sprintf(`{"type": "http", "url": %q, "headers": {"Authorization": "Bearer ${GH}"}}`, server.URL))
		r.launch("GH=wrong exec bot run start ./a/f go --script script.json")
		if r.wantExit(4); !strings.Contains(r.stderr.String(), "401 Unauthorized") || r.runDir() != "" {
			t.Errorf("a wrong token gave %q and the run %q", &r.stderr, r.runDir())
		}
		r.launch("GH=" + token + " exec bot run start ./a/f go --script script.json")
		r.finish(0)
		r.wantResults("heard [masked secret]", "GH is unset", "was lost", "heard again", "the server s ", "heard still")
		if !closed.Load() {
			t.Error("the session was not closed")
		}
	}
}

func TestAnHTTPErrorCostsOneCall(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]string{
		http.StatusBadRequest: "was lost", http.StatusNotFound: "was lost", http.StatusGatewayTimeout: "may have taken effect, or may yet",
	} {
		var failed atomic.Bool
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return fakeMCP() }, nil)
		r := withServer(t, "{}", "bash echo yes >fail", "s__echo {}", `s__echo {"text":"again"}`)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if r.read("fail") == "" || failed.Swap(true) {
				handler.ServeHTTP(w, request)
				return
			}
			w.WriteHeader(status)
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"No valid session ID provided"}}`)
		}))
		t.Cleanup(server.Close)
		r.defineServer(fmt.Sprintf(`{"url": %q}`, server.URL))
		r.start("--script script.json")
		r.finish(0)
		r.wantResults("", want, "heard again")
	}
}

func TestAServersHeadersFollowNoRedirectElsewhere(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was called") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	r := withServer(t, fmt.Sprintf(`{"url": "%s/secret-path", "headers": {"X-Key": "k"}}`, server.URL))
	r.start("--script script.json")
	if r.wantExit(4); !strings.Contains(r.stderr.String(), "it redirects to") || strings.Contains(r.stderr.String(), "secret-path") {
		t.Errorf("the refusal is %q", &r.stderr)
	}
}

// It is used over stdio alone, since its HTTP mode listens on every interface,
// and without its one tool that fetches from the network.
func TestPeerEverythingServer(t *testing.T) {
	peer := os.Getenv("BOT_PEER_MCP_EVERYTHING")
	if peer == "" {
		t.Skip("run .ci/peers to test against @modelcontextprotocol/server-everything")
	}
	r := withServer(t, fmt.Sprintf(`{"command": "node", "args": ["%s/dist/index.js", "stdio"], "env": {"ITS_TOKEN": "${ITS_TOKEN}"},
		"excludeTools": ["gzip-file-as-resource"], "timeoutSeconds": 3}`, peer),
		`s__get-sum {"a":2,"b":40}`, `s__get-sum {"a":"two"}`, "s__get-tiny-image {}", "s__get-env {}",
		`s__get-resource-links {"count":1}`, "s__get-resource-reference {}", `s__get-structured-content {"location":"Chicago"}`,
		`s__trigger-long-running-operation {"duration":30,"steps":1}`, `s__echo {"message":"still here"}`)
	r.environ = append(r.environ, "ITS_TOKEN=canary-its-0a1b2c", "OTHER_TOKEN=canary-other-3d4e5f")
	r.start("--script script.json")
	r.finish(0)
	r.wantResults("is 42", "Invalid arguments", "[Image 1 (image/png", `"ITS_TOKEN": "[masked secret]"`,
		"[Link to ", "[Resource demo://", "temperature", "gave no result: it did not answer within 3 s", "Echo: still here")
	if session, _ := os.ReadFile(r.runDir() + "/stages/01-do/1/session.jsonl"); strings.Contains(string(session), "OTHER_TOKEN") {
		t.Error("the server got a variable that its entry does not name")
	}
}
