package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

func TestEveryKindCanBeRead(t *testing.T) {
	source, err := os.ReadFile("kinds.go")
	if err != nil {
		t.Fatal(err)
	}
	kinds := regexp.MustCompile(`return "(\w+)"`).FindAllSubmatch(source, -1)
	if len(kinds) == 0 {
		t.Fatal("found no kinds")
	}
	for _, kind := range kinds {
		if event := blank(string(kind[1])); event == nil || event.Kind() != string(kind[1]) {
			t.Errorf("blank(%q) = %T", kind[1], event)
		}
	}
}

func TestDecodeIsNotMisledByNestedOrSpacedKinds(t *testing.T) {
	for _, line := range []string{
		`{"extra":{"event":"turn"},"event":"signal","signal":15}`,
		`{ "signal" : 15, "event" : "signal" }`,
		`{"event":"sign\u0061l","signal":15}`,
	} {
		event, err := Decode([]byte(line))
		if signal, ok := event.(*Signal); !ok || signal.Signal != 15 {
			t.Errorf("%s: got %#v, %v", line, event, err)
		}
	}
}

func TestReaderFollowsAGrowingRecord(t *testing.T) {
	whole := lines(runStart, `future "big":"`+strings.Repeat("x", 100_000)+`"`, passed)
	var file bytes.Buffer
	var fold Fold
	var seen strings.Builder
	reader := NewReader(&file)
	for rest := whole; rest != ""; {
		piece := rest[:min(len(rest), 37)]
		rest = rest[len(piece):]
		file.WriteString(piece)
		err := fold.Consume(reader, func(line Line) error {
			seen.WriteString(string(line.Raw) + "\n")
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if seen.String() != whole || !fold.Complete() {
		t.Errorf("saw %d of %d bytes; complete: %v", seen.Len(), len(whole), fold.Complete())
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestAnEndlessLineIsRefused(t *testing.T) {
	err := new(Fold).Consume(NewReader(io.MultiReader(strings.NewReader(lines(runStart)), endless{})), nil)
	if bad, ok := errors.AsType[*InvalidError](err); !ok || bad.Line != 2 || !strings.Contains(bad.Why, "64 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedReadIsNotAnIncompleteRecord(t *testing.T) {
	source := io.MultiReader(strings.NewReader(lines(runStart)), iotest.ErrReader(syscall.EIO))
	if err := new(Fold).Consume(NewReader(source), nil); !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v", err)
	}
}

func TestOpenBeneath(t *testing.T) {
	top := t.TempDir()
	run := filepath.Join(top, "run")
	if err := errors.Join(
		os.MkdirAll(run+"/a/b", 0o700), os.WriteFile(run+"/a/b/f", []byte("mine"), 0o600), os.WriteFile(top+"/secret", nil, 0o600),
		os.Symlink("a/b/f", run+"/inner"), os.Symlink(top, run+"/out"), os.Symlink(run, top+"/linked"), syscall.Mkfifo(run+"/fifo", 0o600),
	); err != nil {
		t.Fatal(err)
	}
	file, err := OpenBeneath(run, "a/b/f")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if content, err := io.ReadAll(file); string(content) != "mine" {
		t.Errorf("read %q, %v", content, err)
	}
	for _, rel := range []string{"", ".", "a", "../secret", "a/../../secret", top + "/secret", "inner", "out/secret", "fifo", "fifo/x", "a/b/f\x00"} {
		if _, err := OpenBeneath(run, rel); !errors.Is(err, ErrUnsafePath) {
			t.Errorf("%q: got %v", rel, err)
		}
	}
	if _, err := OpenBeneath(top+"/linked/", "a/b/f"); !errors.Is(err, ErrUnsafePath) {
		t.Errorf("linked run: got %v", err)
	}
	if _, err := Load(run, "a"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no record: got %v", err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(lines(wholeRun...))
	f.Add(lines(runStart, sigterm, `run_end "exit":143,"cause":"signal"`))
	f.Fuzz(func(t *testing.T, content string) {
		var fold Fold
		err := fold.Consume(NewReader(strings.NewReader(content)), func(line Line) error {
			if !json.Valid(line.Raw) || line.Event.Kind() != line.Event.Head().Event {
				t.Errorf("accepted %q as a %s", line.Raw, line.Event.Kind())
			}
			return nil
		})
		if bad, ok := errors.AsType[*InvalidError](err); err != nil && (!ok || bad.Line != fold.Events+1) {
			t.Errorf("after %d events: %v", fold.Events, err)
		}
		if err == nil && fold.Events != strings.Count(content, "\n") {
			t.Errorf("folded %d events", fold.Events)
		}
		fold.Usage()
		for _, fanout := range fold.Fanouts {
			var counts [itemStates]int
			for _, item := range fanout.Items {
				counts[item.State]++
			}
			if counts != fanout.counts {
				t.Errorf("counts are %v, items say %v", fanout.counts, counts)
			}
		}
	})
}
