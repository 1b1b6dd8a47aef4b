package progress

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bot/internal/inspect"
	"bot/internal/record"
)

var (
	each   = record.At{Stage: "02-each", Retry: 1}
	work   = record.At{Stage: "01-work", Retry: 1}
	passed = record.Outcome{Cause: record.Success}
	began  = time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)
)

// story gathers a family's events, a second apart.
type story struct {
	dir     string
	now     time.Time
	entries []record.Entry
}

func newStory(dir string, items int) *story {
	s := &story{dir: dir, now: began.Add(-time.Second)}
	start := &record.FanoutStart{At: each}
	for call := 1; call <= items; call++ {
		start.Plan = append(start.Plan, record.PlannedItem{Item: id(call), Call: call})
	}
	s.tell("", &record.RunStart{Record: record.Version, Run: "the-run"}, start)
	return s
}

func id(call int) string { return fmt.Sprint("i", call) }

func (s *story) tell(child string, events ...record.Event) {
	s.now = s.now.Add(time.Second)
	for _, event := range events {
		*event.Head() = record.Header{TS: record.Stamp(s.now), Event: event.Kind(), Seq: 1}
		s.entries = append(s.entries, record.Entry{Run: filepath.Join(s.dir, child), Event: event})
	}
}

func (s *story) open(child string) {
	s.tell(child, &record.RunStart{Record: record.Version}, &record.StageStart{At: work, Slots: &record.Slots{Subflows: "x"}})
}

func (s *story) start(call int) {
	s.tell("", &record.ItemStart{At: each, Item: id(call), Call: call})
	s.open(each.ChildDir(call))
}

func tokens(n int64) record.Usage {
	return record.Usage{Tokens: record.Tokens{Total: n}, CostUSD: new(float64(n) / 1024)}
}

func (s *story) end(call int, outcome record.Outcome, used int64) {
	s.tell(each.ChildDir(call), &record.RunEnd{Outcome: outcome, Usage: tokens(used)})
	s.tell("", &record.ItemDone{At: each, Item: id(call), Call: call, Outcome: outcome, Tokens: used, Cost: tokens(used).CostUSD})
}

func (s *story) tally() *Tally {
	f := newFeed(s.dir)
	f.observe(s.entries)
	f.drain(func(record.Event) {})
	return &f.root
}

// midway has 10 items: 3 done, 2 failed, 1 running and 1 rate-limited.
func midway() *story {
	s := newStory("/run", 10)
	for call := 1; call <= 7; call++ {
		s.start(call)
	}
	for call := 1; call <= 3; call++ {
		s.end(call, passed, 1024)
	}
	for call := 4; call <= 5; call++ {
		s.end(call, record.Outcome{Exit: 1, Cause: record.Refused, Reason: id(call) + " is\n\x1b[2Jempty"}, 0)
	}
	s.tell(each.ChildDir(6), &record.Turn{At: work, Usage: tokens(512)})
	s.tell(each.ChildDir(7), &record.ProviderRetry{At: work})
	return s
}

// Whenever they are asked, the events and the files give the true counts.
func TestEventsAndFilesAgreeWithTheTruth(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		const items = 4
		type item struct {
			used, called            int64
			calls                   int
			calling, waiting, ended bool
		}
		s := newStory(t.TempDir(), items)
		inside, outside, states := newFeed(s.dir), Follow(s.dir, ""), map[int]*item{}
		for range rapid.IntRange(1, 40).Draw(r, "steps") {
			call, move := rapid.IntRange(1, items).Draw(r, "item"), rapid.IntRange(0, 4).Draw(r, "move")
			it, dir := states[call], each.ChildDir(call)
			speaker := dir
			if it != nil && it.calling {
				speaker += "/" + work.ChildDir(it.calls)
			}
			switch {
			case it == nil:
				states[call] = new(item)
				s.start(call)
			case it.ended:
			case it.waiting || move <= 1:
				s.tell(speaker, &record.ProviderStart{At: work}, &record.Turn{At: work, Usage: tokens(8)})
				it.waiting, it.used, it.called = false, it.used+8, it.called+8
			case move == 2:
				s.tell(speaker, &record.ProviderRetry{At: work})
				it.waiting = true
			case it.calling:
				s.tell(speaker, &record.RunEnd{Outcome: passed, Usage: tokens(it.called)})
				s.tell(dir, &record.SubflowCall{At: work, Call: it.calls, Child: work.ChildDir(it.calls), Started: true})
				it.calling = false
			case move == 3:
				it.calls, it.calling, it.called = it.calls+1, true, 0
				s.open(dir + "/" + work.ChildDir(it.calls))
			default:
				s.end(call, passed, it.used)
				it.ended = true
			}
			if !rapid.Bool().Draw(r, "look") {
				continue
			}
			for _, entry := range s.entries {
				_ = os.MkdirAll(entry.Run, 0o700) // or the write fails
			}
			if err := new(record.Writer).Write(s.entries); err != nil {
				r.Fatal(err)
			}
			inside.observe(s.entries)
			inside.drain(func(record.Event) {})
			if s.entries = nil; outside.Poll() != nil {
				r.Fatal(outside.Poll())
			}
			used, waiting := int64(0), 0
			for _, it := range states {
				if used += it.used; it.waiting {
					waiting++
				}
			}
			for source, tally := range map[string]*Tally{"events": &inside.root, "files": &outside.Tally} {
				if spent, limited := tally.Spent(), len(tally.Limited(tally.Fanouts[0])); spent.Total != used || spent.Cost() != tokens(used).Cost() || limited != waiting {
					r.Fatalf("the %s give %d tokens and %d waiting, want %d and %d", source, spent.Total, limited, used, waiting)
				}
			}
		}
	})
}

func screen(columns, rows int, unicode, colour bool) *terminal {
	return &terminal{glyphs: glyphsFor(unicode), colour: colour, window: func() window { return window{columns, rows, true} }}
}

func visible(frame string) string {
	return strings.TrimSpace(regexp.MustCompile(`\x1b\[[0-9?]*[A-Za-z]|\r`).ReplaceAllString(frame, ""))
}

func TestATerminalShowsAFanout(t *testing.T) {
	s := midway()
	frame := screen(28, 24, false, false).update(s.tally(), nil, began.Add(30*time.Second))
	want := `| 02-each  5/10
  about 20s left
  xxxx######====...... 50%
  3 done, 2 failed
  1 running, 1 rate-limited
  3,584 tokens, $3.50
  30s so far`
	if got := visible(frame); got != want || regexp.MustCompile(`\x1b\[\d*m`).MatchString(frame) {
		t.Errorf("got\n%s\nfrom %q", got, frame)
	}
}

func TestAFrameFitsItsWindow(t *testing.T) {
	s := midway()
	for i := range 9 {
		s.tell("", &record.StageStart{At: record.At{Stage: strings.Repeat("é\n", i*9) + "x", Retry: 1}})
	}
	for columns := 2; columns < 130; columns++ {
		rows := 3 + columns%30
		frame := screen(columns, rows, true, true).update(s.tally(), nil, s.now)
		lines := strings.Split(visible(frame), "\n")
		for _, line := range lines {
			if utf8.RuneCountInString(line) >= columns {
				t.Fatalf("%q does not fit %d columns", line, columns)
			}
		}
		if len(lines) >= rows || !strings.HasSuffix(frame, fmt.Sprintf("\x1b[%dA", strings.Count(frame, "\n"))) {
			t.Fatalf("%q does not fit %d rows and return to its top", frame, rows)
		}
	}
}

func TestABackgroundRunLeavesTheScreenAlone(t *testing.T) {
	s, d := midway(), screen(80, 24, true, true)
	d.window = func() window { return window{80, 24, false} }
	if frame := d.update(s.tally(), nil, s.now); frame != "" {
		t.Errorf("it drew %q", frame)
	}
}

func TestPlainLinesComeNowAndThen(t *testing.T) {
	s, p := midway(), &plain{spoke: began}
	s.tell("", &record.Steered{Action: "pause"})
	paused := s.tally()
	s.now = s.now.Add(59 * time.Second)
	s.tell("", &record.Steered{Action: "unpause"})
	const counts = "02-each: 5/10, 3 done, 2 failed, 1 running, 1 rate-limited, 3,584 tokens, $3.50, "
	for _, c := range []struct {
		tally   *Tally
		seconds int
		want    string
	}{
		{paused, 30, "[00:00:30] " + counts + "paused\n"},
		{paused, 39, ""},
		{s.tally(), 90, "[00:01:30] " + counts + "about 20s left\n"},
	} {
		if got := p.update(c.tally, nil, began.Add(time.Duration(c.seconds)*time.Second)); got != c.want {
			t.Errorf("after %d s: %q, want %q", c.seconds, got, c.want)
		}
	}
}

func TestAChangeOfCourseIsTold(t *testing.T) {
	s, event := midway(), &record.BudgetSpent{Budget: "max-cost", Reason: "the budget is spent"}
	s.tell("", event)
	m, _ := milestoneOf(s.tally(), event)
	if got := new(plain).update(s.tally(), []milestone{m}, s.now); got != "[00:00:27] run: the budget is spent\n" {
		t.Errorf("a log gets %q", got)
	}
	if got := screen(80, 24, true, false).history([]milestone{m}); got != "! run  the budget is spent\n" {
		t.Errorf("a terminal gets %q", got)
	}
}

func TestTheSummaryOfADeadRun(t *testing.T) {
	tally := midway().tally()
	tally.viewCommand = "bot run view the-run"
	want := `Stopped without an ending after 24s, 3,584 tokens, $3.50
  02-each had 3 of 10 items done
  2 refused: <item> is \x1b[2Jempty
See it all: bot run view the-run
`
	if got := new(plain).finish(tally, nil); got != want {
		t.Errorf("got\n%s", got)
	}
	if groups, _ := inspect.GroupFailures(tally.Fanouts...); len(groups[0].Members) != 2 || groups[0].Members[0].Call != 4 || groups[0].Members[1].Call != 5 {
		t.Errorf("the group holds %v", groups[0].Members)
	}
}

func TestAStalledTerminalHoldsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, out := io.Pipe()
		defer func() { _ = unread.Close() }()
		s := midway()
		d := show(screen(80, 24, true, true), out, newFeed(s.dir))
		for _, entry := range s.entries {
			d.Observer()([]record.Entry{entry})
			time.Sleep(frameInterval)
		}
		d.Close()
		synctest.Wait()
		if len(d.feed.batches) > 0 {
			t.Errorf("%d batches piled up", len(d.feed.batches))
		}
	})
}

func TestNobodyWatchingCostsNothing(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	if d := Show(Auto, log, "/run"); d != nil || d.Observer() != nil {
		t.Error("a file is given a display")
	}
}

// BenchmarkFanout is all that the display does for 1,000 items of three turns.
func BenchmarkFanout(b *testing.B) {
	const items = 1000
	s := newStory("/home/someone/.local/share/bot/runs/2027-01-02T14-22-08-a3f9", items)
	for call := 1; call <= items; call++ {
		s.start(call)
		for range 3 {
			s.tell(each.ChildDir(call), &record.ProviderStart{At: work}, &record.Turn{At: work, Usage: tokens(8)})
		}
	}
	for call := 1; call <= items; call++ {
		s.end(call, passed, 24)
	}
	for b.Loop() {
		f, d := newFeed(s.dir), screen(100, 40, true, true)
		for frame := range slices.Chunk(s.entries, len(s.entries)/20) {
			f.observe(frame)
			f.drain(func(record.Event) {})
			d.update(&f.root, nil, s.now)
		}
	}
}

func TestAWaitNamesWhatTheProviderSaid(t *testing.T) {
	s := midway()
	s.tell(each.ChildDir(7), &record.ProviderRetry{At: work, Attempt: 2, Reason: "could not be reached\x1b[2J"})
	now := began.Add(30 * time.Second)
	for _, shown := range []string{screen(80, 24, false, false).update(s.tally(), nil, now), (&plain{spoke: began}).update(s.tally(), nil, now)} {
		if !strings.Contains(shown, `could not be reached\x1b[2J`) {
			t.Errorf("got %q", shown)
		}
	}
}
