package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"bot/soak/model"
	"bot/soak/rig"
)

// binary is the bot under test. With GOFLAGS=-race it has the race detector.
var binary string

func TestMain(m *testing.M) {
	becomeBrokerIfAsked()
	dir, err := os.MkdirTemp("", "bot")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary
	binary = filepath.Join(dir, "bot")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "bot/cmd/bot")
	if printed, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, printed))
	}
	m.Run()
}

// scene is a yard whose troubles fail a test.
type scene struct {
	*testing.T
	*yard
}

func bare(t *testing.T, assembly rig.Files, config model.Config) scene {
	t.Helper()
	y, err := newYard(binary, assembly, config)
	if err != nil {
		t.Fatal(err)
	}
	s := scene{t, y}
	t.Cleanup(func() {
		s.touch("go")
		y.stopAll()
		for _, c := range y.started {
			if printed := c.printed("err"); strings.Contains(printed, "DATA RACE") || strings.Contains(printed, "panic: ") {
				t.Errorf("%s crashed", c.log)
			}
			if t.Failed() && !strings.Contains(c.log, "broker") {
				t.Logf("%s:\n%s", c.log, c.printed("err"))
			}
		}
		s.must(y.Remove())
	})
	return s
}

func stage(t *testing.T, assembly rig.Files) scene {
	t.Helper()
	s := bare(t, assembly, model.Config{})
	s.must(s.startBroker())
	return s
}

// held items note that they have begun, and then wait for the file "go".
func held(items, width int) rig.Files {
	return fan(items, width, model.Step{Reply: model.Bash(`echo $$ >>begun; until [ -e go ]; do sleep 0.1; done; ` + echo)})
}

func (s scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scene) hire(args ...string) *child {
	s.Helper()
	worker, err := s.worker(s.url(), args...)
	s.must(err)
	return worker
}

func (s scene) run(args ...string) *child {
	s.Helper()
	run, err := s.start(append([]string{"--fleet", s.url()}, args...)...)
	s.must(err)
	return run
}

func (s scene) bot(args ...string) *child {
	s.Helper()
	c, err := s.launch("bot", s.Command(args...))
	s.must(err)
	return c
}

// ends checks a process's exit, and that what it printed matches.
func (s scene) ends(c *child, exit int, pattern string) {
	s.Helper()
	got := c.exit(3 * time.Minute)
	if printed := c.printed("out") + c.printed("err"); got != exit || !regexp.MustCompile(pattern).MatchString(printed) {
		s.Fatalf("%v exited %d, want %d and %q:\n%s", c.Args[1:], got, exit, pattern, printed)
	}
}

func (s scene) finishes(run *child, items int) {
	s.Helper()
	s.must(errors.Join(s.passes(run, items), s.brokerIsEmpty()))
}

func (s scene) await(what string, holds func() bool) {
	s.Helper()
	if err := eventually(holds); err != nil {
		s.Fatalf("%s: %v", what, err)
	}
}

// begun lists the shells that held items have started.
func (s scene) begun() []string {
	content, _ := os.ReadFile(s.Path("work/begun"))
	return strings.Fields(string(content))
}

func (s scene) awaitBegun(items int) {
	s.Helper()
	s.await("items begin", func() bool { return len(s.begun()) >= items })
}

func (s scene) awaitNoShells() {
	s.Helper()
	for _, pid := range s.begun() {
		s.await("an item's shell ends", func() bool { return exec.Command("bash", "-c", "kill -0 "+pid).Run() != nil })
	}
}

func (s scene) touch(name string) { s.must(os.WriteFile(s.Path("work", name), nil, 0o600)) }

func (s scene) served(want int) {
	s.Helper()
	if got := s.model.Stats().Requests; got != want {
		s.Fatalf("the model served %d requests, want %d", got, want)
	}
}

func (s scene) status() string {
	status := s.bot("fleet", "status", "--fleet", s.url(), "--json")
	s.ends(status, 0, `"kind":"bot.fleet.status"`)
	return status.printed("out")
}

func (s scene) itemDir(call int) string {
	return fmt.Sprint(s.lastRun(), "/stages/02-each/1/1/subflows/", call)
}
