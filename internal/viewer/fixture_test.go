package viewer

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bot/internal/files"
	"bot/internal/home"
	"bot/internal/record"
	"bot/providers"
)

// hostile would run, end an element or reorder a line if it were ever more than text.
const hostile = `</script><img src=x onerror="document.title='owned'"><!--{{script}}` + "\u202e\x1b[2J"

var (
	writing = record.At{Stage: "01-write", Retry: 1}
	fanning = record.At{Stage: "02-each", Retry: 1}
	passed  = record.Outcome{Cause: record.Success}
)

// fixture is a run written by hand, live until it is released.
type fixture struct {
	*home.Run
	t       *testing.T
	home    home.Home
	clock   time.Time
	written map[string]int64
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, home: home.Home{Dir: t.TempDir()}, clock: time.Now().Add(-time.Hour), written: map[string]int64{}}
	var err error
	f.Run, err = f.home.Claim(f.clock)
	f.check(err)
	t.Cleanup(func() { _ = f.Release() })
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) file(child, name, content string) record.Ref {
	path := filepath.Join(f.Dir, child, name)
	f.check(os.MkdirAll(filepath.Dir(path), 0o700))
	f.check(os.WriteFile(path, []byte(content), 0o600))
	return record.Ref{Path: name, SHA256: files.Sum([]byte(content)).SHA256}
}

func (f *fixture) write(child string, events ...record.Event) {
	entries := make([]record.Entry, len(events))
	for i, event := range events {
		f.written[child]++
		f.clock = f.clock.Add(5 * time.Millisecond)
		*event.Head() = record.Header{TS: record.Stamp(f.clock), Event: event.Kind(), Seq: f.written[child]}
		entries[i] = record.Entry{Run: filepath.Join(f.Dir, child), Event: event}
	}
	f.check(new(record.Writer).Write(entries))
}

// begin writes a record as far as the end of a stage in which everything says said.
func (f *fixture) begin(child, said string) {
	dir := writing.RepeatDir()
	f.file(child, dir+"/"+record.SystemFile, "system "+said)
	f.say(child, said)
	capture, output := f.file(child, writing.AttemptDir()+"/checks/gate.txt", "gate "+said), f.file(child, writing.AttemptDir()+"/output.txt", "output "+said)
	f.write(child,
		&record.RunStart{Record: record.Version, Run: f.Name, Assembly: "review", Flow: "all", Request: record.Request{Ref: f.file(child, "request.txt", "request "+said)}},
		&record.StageStart{At: writing, Session: dir + "/" + record.SessionFile},
		&record.Turn{At: writing, Usage: record.Usage{Tokens: record.Tokens{Total: 100}, CostUSD: new(0.25)}},
		&record.Fallback{At: writing, FromProvider: "p", FromModel: "a", Provider: "q", Model: "b"},
		&record.Check{At: writing, Check: "gate", Exit: new(0), Capture: capture.Path},
		&record.StageEnd{At: writing, Outcome: passed, Output: &output, Sealed: new(true), Judged: new(true)})
}

// say replaces the transcript of the stage that begin writes.
func (f *fixture) say(child string, texts ...string) {
	var lines strings.Builder
	for _, said := range texts {
		line, err := providers.User("message " + said).Line()
		f.check(err)
		lines.Write(line)
	}
	f.file(child, writing.RepeatDir()+"/"+record.SessionFile, lines.String())
}

func itemID(call int) string { return fmt.Sprintf("item-%06d", call) }

func (f *fixture) plan(items int) {
	start := &record.FanoutStart{At: fanning, Subflow: "one", Width: 1}
	for call := 1; call <= items; call++ {
		start.Plan = append(start.Plan, record.PlannedItem{Item: itemID(call), Call: call})
	}
	f.write("", start)
}

// work ends the items from first to last, failing those that reasonOf gives a reason.
func (f *fixture) work(first, last int, reasonOf func(call int) string) {
	var events []record.Event
	for call := first; call <= last; call++ {
		done := &record.ItemDone{At: fanning, Item: itemID(call), Call: call, Outcome: passed, Duration: 5, Tokens: 100, Cost: new(0.25)}
		if reason := reasonOf(call); reason != "" {
			done.Outcome = record.Outcome{Exit: 1, Cause: record.Refused, Reason: reason}
		}
		events = append(events, &record.ItemStart{At: fanning, Item: done.Item, Call: call}, done)
	}
	f.write("", events...)
}

func failing(reasons map[int]string) func(int) string {
	return func(call int) string { return reasons[call] }
}

func (f *fixture) end() {
	f.write("", &record.FanoutDone{At: fanning, Outcome: passed}, &record.RunEnd{Outcome: passed})
	f.check(f.Release())
}

// serve gives the address of the run's page.
func (f *fixture) serve() string {
	server, err := NewServer(f.home, f.Name)
	f.check(err)
	listener, address, err := server.Listen(0)
	f.check(err)
	served := make(chan error)
	go func() { served <- server.Serve(f.t.Context(), listener) }()
	f.t.Cleanup(func() { f.check(<-served) })
	return address
}
