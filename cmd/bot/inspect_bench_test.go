package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"bot/internal/home"
	"bot/internal/record"
)

// BenchmarkInspect times the binary on a home of 10,000 runs, whose newest three
// have 100,000 items each. One of those three never ended.
func BenchmarkInspect(b *testing.B) {
	const runs, wide, items = 10_000, 3, 100_000
	h := home.Home{Dir: b.TempDir()}
	for i := range runs {
		size := 0
		if i >= runs-wide {
			size = items
		}
		synthesizeRun(b, h, time.Date(2027, 1, 1, 0, i, 0, 0, time.UTC), size, i != runs-wide)
	}
	for _, line := range []string{
		"bot run list", "bot run list --assembly other", "bot run list --cause fault", "bot home busy .", "bot run prune --keep 10",
		"bot run show last", "bot run items last", "bot run items last --all --json", "bot run events last --json",
		"bot run search no-such-text", "grep -rF no-such-text .",
	} {
		b.Run(line, func(b *testing.B) { measure(b, h, strings.Fields(line)) })
	}
}

func measure(b *testing.B, h home.Home, words []string) {
	var cpu time.Duration
	var peak int64
	for b.Loop() {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir, cmd.Env = h.Dir, append(os.Environ(), "BOT_HOME="+h.Dir, "XDG_CACHE_HOME="+h.Dir)
		if err := cmd.Run(); cmd.ProcessState == nil || err != nil && words[0] != "grep" {
			b.Fatal(err)
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
			peak = max(peak, usage.Maxrss)
		}
	}
	if runtime.GOOS == "darwin" { // which counts bytes
		peak >>= 10
	}
	b.ReportMetric(float64(cpu.Milliseconds())/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(peak>>10), "peak-MiB")
}

// synthesizeRun writes a root record and a session, with lines as long as real
// ones. It streams, since a child's peak memory starts at its parent's.
func synthesizeRun(b *testing.B, h home.Home, start time.Time, items int, ended bool) {
	name := start.Format("2006-01-02T15-04-05") + "-0000"
	session := filepath.Join(h.RunDir(name), "stages/01-list/1", record.SessionFile)
	message := `{"role":"user","content":[{"type":"text","text":"` + strings.Repeat("Do the task now. ", 30) + `"}],"timestamp":1}` + "\n"
	if err := os.MkdirAll(filepath.Dir(session), 0o700); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(session, []byte(strings.Repeat(message, 8)), 0o600); err != nil {
		b.Fatal(err)
	}
	file, err := os.Create(filepath.Join(h.RunDir(name), record.FileName))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	(&synthetic{Writer: out, ts: record.Stamp(start)}).run(name, items, ended)
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
}

type synthetic struct {
	io.Writer
	ts  string
	seq int
}

func (s *synthetic) event(kind, format string, args ...any) {
	s.seq++
	fmt.Fprintf(s, `{"ts":%q,"event":%q,"seq":%d,`, s.ts, kind, s.seq)
	fmt.Fprintf(s, format, args...)
}

// list finishes an event with an array of n elements, numbered from 1.
func (s *synthetic) list(n int, format string) {
	for i := 1; i <= n; i++ {
		if i > 1 {
			fmt.Fprint(s, ",")
		}
		fmt.Fprintf(s, format, i)
	}
	fmt.Fprint(s, "]}\n")
}

func (s *synthetic) run(name string, items int, ended bool) {
	const (
		list, each, join = `"stage":"01-list","retry":1,`, `"stage":"02-each","retry":1,`, `"stage":"03-join","retry":1,`
		id, hash         = `"document-%06[1]d"`, `"sha256":"%064[1]x"`
		child            = `stages/02-each/1/1/subflows/%[1]d`
		output           = `"path":"` + child + `/stages/01-write/1/1/output.txt",` + hash
		passed           = `"exit":0,"cause":"success"`
	)
	s.event("run_start", `"record":1,"run":%q,"assembly":"docs","flow":"all","workdir":"/src"}`+"\n", name)
	s.event("stage_start", list+`"session":"stages/01-list/1/session.jsonl","tools":[`)
	s.list(8, `{"name":"tool-%d","description":"`+strings.Repeat("What it does. ", 20)+`"}`)
	for range 4 {
		s.event("provider_start", list+`"provider":"p","model":"m"}`+"\n")
		s.event("turn", list+`"provider":"p","model":"m","input":900,"output":100,"total":1000,"cost_usd":0.01,"stop":"stop"}`+"\n")
	}
	s.event("stage_end", list+passed+"}\n")
	if items > 0 {
		s.event("fanout_start", each+`"subflow":"one","width":4096,"plan":[`)
		s.list(items, `{"item":`+id+`,"call":%[1]d,"request_bytes":60,"request_sha256":"%064[1]x"}`)
		for i := 1; i <= items; i++ {
			outcome, item := passed, each+`"item":`+id+`,"call":%[1]d`
			if i%20 == 0 {
				outcome = `"exit":1,"cause":"rejected","reason":"document-%06[1]d has no title"`
			}
			s.event("item_start", item+"}\n", i)
			s.event("item_done", item+","+outcome+`,"duration":1300,"tokens":847,"cost":0.0021}`+"\n", i)
			s.event("subflow_call", item+","+outcome+`,"flow":"one","input":{"path":"`+child+`/request.json",`+hash+`,"bytes":60},"child":"`+
				child+`","depth":1,"started":true,"via":"fanout","output":{`+output+"}}\n", i)
		}
		s.event("fanout_done", each+passed+"}\n")
		s.event("stage_start", join+`"received":[`)
		s.list(items, `{"name":`+id+`,`+output+`}`)
		s.event("stage_end", join+passed+"}\n")
	}
	if ended {
		s.event("run_end", passed+`,"usage":{"total":%d}}`+"\n", 4000+847*items)
	}
}
