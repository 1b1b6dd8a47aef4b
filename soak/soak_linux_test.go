package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"bot/soak/audit"
	"bot/soak/rig"
	"bot/soak/scenario"
)

func build(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "bot")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "bot/cmd/bot")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if printed, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	if err := rig.Adopt(); err != nil {
		t.Fatal(err)
	}
	return binary
}

// specimen is a real run that passed its audit, and can be damaged for one test.
type specimen struct {
	*testing.T
	audit.Evidence
}

func (s *specimen) has(pattern string) bool {
	record, _ := os.ReadFile(filepath.Join(s.Dir, "record.jsonl"))
	return regexp.MustCompile(pattern).Match(record)
}

// find gives the first group of the record's first match.
func (s *specimen) find(pattern string) string {
	record, _ := os.ReadFile(filepath.Join(s.Dir, "record.jsonl"))
	return string(regexp.MustCompile(pattern).FindSubmatch(record)[1])
}

func (s *specimen) write(path, content string) {
	before, err := os.ReadFile(path)
	s.Cleanup(func() {
		if err != nil {
			os.Remove(path)
		} else if err := os.WriteFile(path, before, 0o600); err != nil {
			s.Error(err)
		}
	})
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.Fatal(err)
	}
}

func rewrite(pattern, with string) func(*specimen) {
	return func(s *specimen) {
		path := filepath.Join(s.Dir, "record.jsonl")
		record, _ := os.ReadFile(path)
		s.write(path, regexp.MustCompile(pattern).ReplaceAllString(string(record), with))
	}
}

func seen(beats ...scenario.Beat) func(*specimen) {
	return func(s *specimen) { s.Beats = slices.Concat(s.Beats, beats) }
}

func with(pattern string) func(*specimen) bool {
	return func(s *specimen) bool { return s.KilledBy == 0 && s.has(pattern) }
}

func passed(s *specimen) bool { return s.Exit == 0 && s.Donor == "" && s.has(`"provider_start"`) }

func line(event string) string { return `(.*"event":"` + event + `".*\n)` }

const (
	carriedStage = `"event":"stage_carried","seq":\d+,"stage":"([^"]+)"`
	carriedItem  = `"item":"([^"]+)".*"carried_from"`
)

var damages = []struct {
	check, name, says string
	suits             func(*specimen) bool
	do                func(*specimen)
}{
	{"record", "no run_end", "unfinished", passed, rewrite(line("run_end"), "")},
	{"record", "a blank line", "cannot be read", passed, rewrite(line("run_start"), "$1\n")},
	{"record", "an event after run_end", "is not last", passed, rewrite(line("stage_end")+line("run_end"), "$2$1")},
	{"record", "a stage left open", "open", passed, rewrite(line("stage_end"), "")},
	{"record", "a stage ended twice", "second ending", passed, rewrite(line("stage_end"), "$1$1")},
	{"record", "work with no attempt", "outside its attempt", passed, rewrite(line("stage_start"), "")},
	{"record", "a call with no turn", "unpaired a model call", passed, rewrite(line("turn"), "")},
	{"record", "a row that belies its child", "does not agree", with(`"cause":"refused".*"via":"fanout"`), rewrite(`"refused"`, `"blocked"`)},
	{"record", "a missing row", "unpaired a row", with(`"fanout_done"`), rewrite(`.*"subflow_call".*"call":2,.*\n`, "")},
	{"seq", "a gap", "line 2", passed, rewrite(`"seq":2,`, `"seq":3,`)},
	{"ending", "exit 0 after a signal", "does not say", with(line("signal")), func(s *specimen) { s.Exit = 0 }},
	{"ending", "a cause against its exit", "does not go with", passed, rewrite(`"exit":0,"cause":"success"`, `"exit":0,"cause":"fault"`)},
	{"ending", "a signal never sent", "did not get", with(line("signal")), func(s *specimen) { s.Sent = nil }},
	{"ending", "a signal not recorded", "does not go with", with(line("signal")), rewrite(line("signal"), "")},
	{"ending", "a signal not handled", "yet died", with(line("signal")), func(s *specimen) { s.KilledBy = s.Sent[0].Signal }},
	{"fate", "a failure from nowhere", "no reason", with(`"run_end".*"cause":"refused"`), func(s *specimen) { s.Evidence.Run.Fate = scenario.Fate{} }},
	{"fate", "a failure passed over", "had to fail", passed, func(s *specimen) { s.Evidence.Run.Fate.Doomed = true }},
	{"after-signal", "a late start", "follows the signal", with(line("provider_start") + line("signal")), rewrite(`("event":"signal","seq"):\d+`, "$1:1")},
	{"after-signal", "a failure hook", "ran for a signal", with(line("signal")), seen(scenario.Beat{Moment: scenario.Hook, Detail: "signal"})},
	{"paused", "a start in a pause", "during a pause", passed, rewrite(line("run_start"), `$1{"ts":"2020-01-01T00:00:00.000Z","event":"steered","action":"pause"}`+"\n")},
	{"unrecorded", "a request", "provider_start", passed, seen(scenario.Beat{Moment: scenario.ModelCall})},
	{"unrecorded", "a gate", "gate_start", passed, seen(scenario.Beat{Moment: scenario.Gate})},
	{"processes", "evidence of groups", "process-groups", passed, func(s *specimen) { s.write(s.Dir+"/process-groups", "") }},
	{"lock", "a lock", "still there", passed, func(s *specimen) { s.write(s.Dir+".lock", "") }},
	{"tmp", "a $TMP", "$TMP of", passed, func(s *specimen) { s.write(s.find(`"tmp":"([^"]+)"`), "") }},
	{"tmp", "a handle", "$TMPDIR", passed, func(s *specimen) { s.write(s.TempDir+"/bot-handle", "") }},
	{"hashes", "an altered output", "hash", passed, func(s *specimen) { s.write(s.Dir+"/"+s.find(`"output":\{"path":"([^"]+)"`), "other") }},
	{"hashes", "a seal unjudged", "judged false", passed, rewrite(`"judged":true`, `"judged":false`)},
	{"hashes", "another answer", "the answer", passed, func(s *specimen) { s.Stdout += "\n" }},
	{"resume", "an altered donor", "changed", with(carriedStage), func(s *specimen) { s.write(s.Donor+"/record.jsonl", "") }},
	{"resume", "a carried stage run", "was carried", with(carriedStage), func(s *specimen) { seen(scenario.Beat{Stage: "flows/main/" + s.find(carriedStage)})(s) }},
	{"resume", "a carried item run", "was carried", with(carriedItem), func(s *specimen) { seen(scenario.Beat{Detail: s.find(carriedItem)})(s) }},
	{"resume", "finished work not carried", "finished in the donor", with(`"fanout_start"(?s:.*)` + carriedItem), func(s *specimen) {
		seen(scenario.Beat{Detail: s.find(carriedItem)})(s)
		rewrite(`"carried_from"`, `"from"`)(s)
	}},
	{"worktrees", "a touched checkout", "checkout was changed", with(`"checkout"`), func(s *specimen) { s.write(s.find(`"checkout":"([^"]+)"`)+"/stray", "") }},
	{"worktrees", "lost work", "on no branch", with(`"checkout"(?s:.*)"sealed":true`), rewrite(`"input":"/`, `"input":"/lost/`)},
	{"prompt-exit", "a slow exit", "after the signal", with(line("signal")), func(s *specimen) { s.Limit, s.Exited = time.Second, s.Exited.Add(2*time.Second) }},
}

func TestEveryCheckCanFail(t *testing.T) {
	binary := build(t)
	p := newPlayer(options{binary: binary, keep: true})
	defer p.server.Close()
	var pool []*audit.Evidence
	number := uint64(0)
	grow := func() {
		if number++; number > 1000 {
			t.Fatal("no run suits")
		}
		r, err := p.play(scenario.Generate(1, number))
		if err != nil || r.failed() {
			t.Fatalf("case %d, kept in %s: %v %+v", number, r.Kept, err, r.Runs)
		}
		t.Cleanup(func() { _ = os.RemoveAll(r.Kept) })
		pool = append(pool, r.evidence...)
	}
	for _, d := range damages {
		if _, err := exec.LookPath("git"); err != nil && d.check == "worktrees" {
			continue
		}
		i := 0
		for ; ; i++ {
			if i == len(pool) {
				grow()
			}
			if d.suits(&specimen{t, *pool[i]}) {
				break
			}
		}
		t.Run(d.check+"/"+d.name, func(t *testing.T) {
			s := &specimen{t, *pool[i]}
			if before := audit.Judge(&s.Evidence).Violations; len(before) > 0 {
				t.Fatalf("undamaged: %v", before)
			}
			d.do(s)
			expect(t, audit.Judge(&s.Evidence).Violations, d.check, d.says)
		})
	}

	// What only the harness can see is tried with a bot that misbehaves as it starts.
	for _, wrapped := range []struct{ check, says, command string }{
		{"processes", "sleep 77", "(sleep 77 >/dev/null 2>&1 &)"},
		{"lock", "of no run", `mkdir -p "$BOT_HOME/runs/stray"`},
		{"ending", "was not sent", fmt.Sprint("kill -", int(syscall.SIGUSR1), " $$")},
	} {
		t.Run(wrapped.check+"/"+wrapped.says, func(t *testing.T) {
			p.binary = filepath.Join(t.TempDir(), "bot")
			if err := os.WriteFile(p.binary, []byte(rig.Shell(wrapped.command, "exec '"+binary+`' "$@"`)), 0o700); err != nil {
				t.Fatal(err)
			}
			c := scenario.Generate(1, 1)
			c.Series = [][]scenario.Run{{{}}}
			r, err := p.play(c)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = os.RemoveAll(r.Kept) }()
			expect(t, r.Runs[0].Violations, wrapped.check, wrapped.says)

			var printed strings.Builder
			tally := newTally(options{seed: 1}, &printed)
			tally.add(r)
			evidence, _ := os.ReadFile(filepath.Join(r.Kept, "evidence.json"))
			if tally.conclude() == nil || !strings.Contains(printed.String(), "SEED=1 CASE=1") || !json.Valid(evidence) {
				t.Errorf("the failure is not reported or not kept:\n%s", &printed)
			}
		})
	}
}

func expect(t *testing.T, got []audit.Violation, check, says string) {
	t.Helper()
	if !slices.ContainsFunc(got, func(v audit.Violation) bool { return v.Check == check && strings.Contains(v.Detail, says) }) {
		t.Errorf("want %s to say %q, got %v", check, says, got)
	}
}

func TestASeedAndANumberFixACase(t *testing.T) {
	for number := range uint64(200) {
		if !reflect.DeepEqual(scenario.Generate(7, number), scenario.Generate(7, number)) {
			t.Fatalf("case %d differs from itself", number)
		}
	}
	if reflect.DeepEqual(scenario.Generate(7, 1).Files, scenario.Generate(8, 1).Files) {
		t.Error("the seed changes nothing")
	}
}
