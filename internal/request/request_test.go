package request

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bot/assembly"
	"bot/internal/failure"
)

func TestRead(t *testing.T) {
	full := strings.Repeat("x", MaxBytes)
	for name, c := range map[string]struct {
		argument       *string
		task           *assembly.Task
		stdin          string
		want, ext, via string // no via: refused
		consumed       int64
	}{
		"argument":            {argument: new("a\xff"), stdin: "no", want: "a\xff", ext: ".txt", via: "argument"},
		"task":                {task: &assembly.Task{Body: []byte("b"), Ext: ".md"}, stdin: "no", want: "b", ext: ".md", via: "task"},
		"task with no suffix": {task: &assembly.Task{Body: []byte("b")}, want: "b", ext: ".txt", via: "task"},
		"stdin at the limit":  {stdin: full, want: full, ext: ".txt", via: "stdin", consumed: MaxBytes},
		"stdin over it":       {stdin: full + "more", consumed: MaxBytes + 1},
		"argument over it":    {argument: new(full + "x")},
		"empty argument":      {argument: new(""), stdin: "no"},
		"nothing":             {},
	} {
		path := filepath.Join(t.TempDir(), "stdin")
		if err := os.WriteFile(path, []byte(c.stdin), 0o600); err != nil {
			t.Fatal(err)
		}
		stdin, _ := os.Open(path)
		got, err := Read(c.argument, c.task, stdin)
		consumed, _ := stdin.Seek(0, io.SeekCurrent)
		stdin.Close()
		if string(got.Bytes) != c.want || got.Ext != c.ext || got.Via != c.via || consumed != c.consumed {
			t.Errorf("%s: got %d bytes %q via %q, consuming %d: %v", name, len(got.Bytes), got.Ext, got.Via, consumed, err)
		}
		if refusals, _ := errors.AsType[assembly.Refusals](err); c.via == "" && (len(refusals) != 1 || refusals[0].Code != "request-invalid") {
			t.Errorf("%s: got %v, want request-invalid", name, err)
		}
	}
}

func TestCorrelation(t *testing.T) {
	longest := strings.Repeat("é", 128)
	var c Correlation
	if err := c.Set(longest); err != nil || string(c) != longest {
		t.Errorf("256 bytes: %v", err)
	}
	for value, cause := range map[string]string{"": "value-empty", longest + "x": "value-oversized", "\xff": "value-invalid"} {
		if err := c.Set(value); err == nil || failure.From(err).Cause != cause {
			t.Errorf("%q: got %v, want %s", value, err, cause)
		}
	}
}
