package contract

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// TestWholeRuns drives the program itself against each wire's strict host.
func TestWholeRuns(t *testing.T) {
	t.Parallel()
	bot := filepath.Join(t.TempDir(), "bot")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", bot, "bot/cmd/bot").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, d := range dialects {
		t.Run(d.api(), func(t *testing.T) {
			t.Run("compaction", func(t *testing.T) { compacts(t, bot, d) })
			t.Run("overflow", func(t *testing.T) { overflows(t, bot, d) })
			for _, next := range dialects {
				t.Run("fallback to "+next.api(), func(t *testing.T) { fallsBack(t, bot, d, next) })
			}
		})
	}
}

func calling(d dialect, id, name, arguments string) http.HandlerFunc {
	return say(d, turn{thinking: "hm", text: []string{"Next."}, calls: []call{{id, name, arguments}}, end: calledTools})
}

func writing(d dialect, content string) http.HandlerFunc {
	return calling(d, "c0", "write", `{"path":"$OUTPUT","content":"`+content+`"}`)
}

func done(d dialect) http.HandlerFunc { return say(d, turn{thinking: "hm", text: []string{"Done."}}) }

// fallsBack reads an image and the key, fails a gate, and then loses its provider.
func fallsBack(t *testing.T, bot string, d, next dialect) {
	first := serve(t, d, setup{}, calling(d, "functions.read:0", "read", `{"path":"dot.png"}`), calling(d, "c0", "bash", `{"command":"cat key"}`),
		writing(d, "draft"), done(d), calling(d, "", "bash", `{"command":"true"}`), status(401, `{"error":{"message":"bad key `+testKey+`"}}`))
	second := serve(t, next, setup{}, writing(next, "answer"), done(next))
	record := wholeRun(t, bot, 128_000, placed{d, first}, placed{next, second})
	if n := strings.Count(record, `"fallback"`); n != 1 {
		t.Errorf("the record has %d fallbacks", n)
	}
	for _, h := range []*host{first, second} {
		heard := h.lastHeard()
		sawImage := slices.ContainsFunc(heard, func(s said) bool { return s.kind == "image" })
		if all := fmt.Sprint(heard); !sawImage || !strings.Contains(all, "not an answer") || strings.Contains(all, testKey) {
			t.Errorf("a host heard %q", heard)
		}
	}
	for _, signature := range []string{`"S"`, `"Uw=="`, `"E"`, `"rs_1"`, `"fc_0"`, `"msg_1"`} {
		if strings.Contains(second.bodies[0], signature) {
			t.Errorf("the second provider got the first's %s", signature)
		}
	}
}

// compacts talks at such length that only a summary makes room.
func compacts(t *testing.T, bot string, d dialect) {
	wordy := say(d, turn{thinking: "hm", text: []string{strings.Repeat("word ", 3000)}, calls: []call{{"c0", "read", `{"path":"page"}`}}, end: calledTools})
	steps := append(slices.Repeat([]http.HandlerFunc{wordy}, 8), writing(d, "answer"), done(d))
	var h *host
	h = serve(t, d, setup{}, func(w http.ResponseWriter, r *http.Request) {
		if h.sent("[tools,toolConfig].0") == "" {
			say(d, turn{text: []string{"The gist."}})(w, r)
			return
		}
		h.mu.Lock()
		step := steps[0]
		steps = steps[1:]
		h.mu.Unlock()
		step(w, r)
	})
	record := wholeRun(t, bot, 30_000, placed{d, h})
	last := h.bodies[len(h.bodies)-1]
	if !strings.Contains(record, `"summary"`) || !strings.Contains(last, "The gist.") || !strings.Contains(last, "Do the work.") {
		t.Errorf("no summary took the place of the older work:\n%s", record)
	}
}

func overflows(t *testing.T, bot string, d dialect) {
	steps := slices.Repeat([]http.HandlerFunc{calling(d, "c0", "read", `{"path":"page"}`)}, 4)
	h := serve(t, d, setup{}, append(steps, status(400, `{"error":{"code":"context_length_exceeded"}}`), writing(d, "answer"), done(d))...)
	if wholeRun(t, bot, 128_000, placed{d, h}); len(h.bodies[5]) > len(h.bodies[4])*3/4 {
		t.Errorf("a request of %d bytes was refused, and the next had %d", len(h.bodies[4]), len(h.bodies[5]))
	}
}

// placed is a wire and its host.
type placed struct {
	dialect
	*host
}

// wholeRun runs one gated stage on the first row, with the rest as its fallbacks.
// It must end with the answer and keep the key off the disk. It returns the record.
func wholeRun(t *testing.T, bot string, window int, rows ...placed) (record string) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range runFiles(window, rows) {
		path, mode := filepath.Join(dir, name), os.FileMode(0o600)
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), mode)); err != nil {
			t.Fatal(err)
		}
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), bot, "run", "start", "./a/f", "go")
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "BOT_HOME=" + dir + "/home", "AWS_EC2_METADATA_DISABLED=true"}
	if out, err := cmd.Output(); err != nil || string(out) != "answer" {
		t.Fatalf("got %q, %v\n%s", out, err, &stderr)
	}
	_ = filepath.WalkDir(dir+"/home", func(path string, _ os.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		if bytes.Contains(content, []byte(testKey)) {
			t.Errorf("%s holds the key", path)
		}
		if filepath.Base(path) == "record.jsonl" {
			record = string(content)
		}
		return nil
	})
	served := gjson.Get(record, `..#(usage).usage.total`).Int()
	if cost := gjson.Get(record, `..#(usage).usage.cost_usd`).Float(); served == 0 || int64(cost*1e6+0.5) != served {
		t.Errorf("%d tokens at a dollar a million cost %v", served, cost)
	}
	return record
}

func runFiles(window int, rows []placed) map[string]string {
	var listed, named []string
	for i, row := range rows {
		listed = append(listed, fmt.Sprintf(`"p%d":{"baseUrl":"%s/v1","api":%q,"apiKey":%q,"models":[{"id":"m","input":["text","image"],`+
			`"contextWindow":%d,"cost":{"input":1,"output":1,"cacheRead":1,"cacheWrite":1}}]}`, i, row.URL, row.api(), testKey, window))
		named = append(named, fmt.Sprintf("provider: p%d, model: m, reasoning: low", i))
	}
	config := named[0]
	if len(named) > 1 {
		config += ", fallback: [{" + strings.Join(named[1:], "}, {") + "}]"
	}
	var dot strings.Builder
	_ = png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1)))
	return map[string]string{
		".pi/agent/models.json":    `{"providers":{` + strings.Join(listed, ",") + "}}",
		"home/config.yaml":         "intelligences: {default: {" + config + "}}\n",
		"a/ASSEMBLY.md":            "---\n---\n",
		"a/flows/f/FLOW.md":        "---\ndescription: d\n---\n",
		"a/flows/f/01-do/STAGE.md": "---\n---\nDo the work.\n",
		"a/flows/f/01-do/gate":     "#!/bin/sh\ngrep -q answer \"$1\" || { echo not an answer; exit 1; }\n",
		"dot.png":                  dot.String(),
		"page":                     strings.Repeat(strings.Repeat("x", 99)+"\n", 300),
		"key":                      testKey,
	}
}
