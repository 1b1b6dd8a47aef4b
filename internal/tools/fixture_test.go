package tools

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"bot/internal/secrets"
)

const canary = "canary-7f3a9c"

// fixture is a workspace that knows one secret.
type fixture struct {
	*Workspace
	t testing.TB
}

func newFixture(t testing.TB) fixture {
	dir := t.TempDir()
	return fixture{&Workspace{
		Dir:      dir,
		Slots:    []Slot{{"TMP", dir + "/scratch"}, {"OUTPUT", dir + "/out/output.txt"}},
		Masker:   secrets.NewMasker(nil, []string{canary}),
		SpillDir: filepath.Join(t.TempDir(), "spill"),
	}, t}
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) path(name string) string { return filepath.Join(f.Dir, name) }

func (f fixture) put(name, content string) {
	f.t.Helper()
	f.must(os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f fixture) get(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(data)
}

func (f fixture) holds(name, want string) {
	f.t.Helper()
	if got := f.get(name); got != want {
		f.t.Errorf("%s holds %.200q, want %.200q", name, got, want)
	}
}

func object(pairs ...any) json.RawMessage {
	fields := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i].(string)] = pairs[i+1]
	}
	data, _ := json.Marshal(fields)
	return data
}

func (f fixture) read(path string, more ...any) Result {
	return f.Read(f.t.Context(), object(append(more, "path", path)...))
}

func (f fixture) write(path, content string) Result {
	return f.Write(f.t.Context(), object("path", path, "content", content))
}

func (f fixture) edit(path string, oldAndNew ...string) Result {
	var edits []json.RawMessage
	for i := 0; i < len(oldAndNew); i += 2 {
		edits = append(edits, object("oldText", oldAndNew[i], "newText", oldAndNew[i+1]))
	}
	return f.Edit(f.t.Context(), object("path", path, "edits", edits))
}

// says and fails check how a result ends, and what holds of every result.
func (f fixture) says(r Result, end string) string {
	f.t.Helper()
	text := f.textOf(r)
	if r.IsError || !strings.HasSuffix(text, end) {
		f.t.Errorf("got %q (error: %t), want it to end %q", text[max(len(text)-300, 0):], r.IsError, end)
	}
	return text
}

func (f fixture) fails(r Result, part string) {
	f.t.Helper()
	if text := f.textOf(r); !r.IsError || !strings.Contains(text, part) {
		f.t.Errorf("got %.300q (error: %t), want an error with %q", text, r.IsError, part)
	}
}

func (f fixture) textOf(r Result) string {
	f.t.Helper()
	text := r.Content[0].Text
	if isBlank(text) || !utf8.ValidString(text) || len(text) > maxBytes+500 || strings.Contains(text, canary[:6]) || strings.Contains(text, f.Dir) {
		f.t.Errorf("a result of %d bytes is unfit to send: %.300q", len(text), text)
	}
	return text
}
