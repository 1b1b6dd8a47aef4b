package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var (
	terminated = Exit{Code: -1, Signal: syscall.SIGTERM, Cancelled: true}
	killed     = Exit{Code: -1, Signal: syscall.SIGKILL, Cancelled: true}
)

func TestExitAndOutput(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, c := range []struct {
		script, output string
		exit           Exit
	}{
		{`true`, "", Exit{}},
		{`echo a; echo b >&2; echo c; exit 75`, "a\nb\nc\n", Exit{Code: 75}},
		{`printf 'a\0b\377'`, "a\x00b\xff", Exit{}},
		{`kill -USR1 $$`, "", Exit{Code: -1, Signal: syscall.SIGUSR1}},
		{`kill 0`, "", Exit{Code: -1, Signal: syscall.SIGTERM}},
		{`cat; read x; echo $?`, "1\n", Exit{}},
		{`{ read x </dev/tty; } 2>/dev/null || echo none`, "none\n", Exit{}},
		{`exec >&- 2>&-; sleep .05; exit 3`, "", Exit{Code: 3}},
		{`head -c 3000000 /dev/zero`, strings.Repeat("\x00", 3000000), Exit{}},
		{`yes | head -1`, "y\n", Exit{}},
	} {
		r.want(r.gate(c.script), c.exit, c.output)
		r.want(r.tool(c.script), c.exit, c.output)
	}
	if err := r.Close(); err != nil || r.exists("evidence") {
		t.Errorf("Close: %v; evidence left: %v", err, r.exists("evidence"))
	}
	if got := r.gate("true"); !errors.Is(got.err, ErrClosed) {
		t.Errorf("Run after Close: %v", got.err)
	}
}

func TestConcurrentChildrenKeepTheirOwnResults(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var all sync.WaitGroup
	for i := range 250 {
		all.Go(func() {
			r.want(r.gate(fmt.Sprintf("echo %d; exit %[1]d", i)), Exit{Code: i}, fmt.Sprintln(i))
		})
	}
	all.Wait()
	if Alive(r.evidenceDir) {
		t.Error("the evidence still names a group")
	}
}

func TestLargeEnvironment(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	cmd := bash(r.dir, `echo ${#V0} ${#V8} ${HOME-unset}`)
	for i := range 9 {
		cmd.Env = append(cmd.Env, fmt.Sprintf("V%d=%s", i, strings.Repeat("x", 100000+i)))
	}
	r.want(r.run(t.Context(), cmd), Exit{}, "100000 100008 unset\n")
}

func TestStartFailures(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	file := func(name, text string, mode os.FileMode) string {
		path := filepath.Join(r.dir, name)
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			t.Fatal(err)
		}
		return path
	}
	good := file("good", "#!/bin/sh\n", 0o755)
	for name, c := range map[string]struct {
		cmd       Command
		errno     syscall.Errno
		machinery bool
	}{
		"no file":        {cmd: Command{Path: good + "x", Dir: r.dir}, errno: syscall.ENOENT},
		"no interpreter": {cmd: Command{Path: file("crlf", "#!/bin/sh\r\n", 0o755)}, errno: syscall.ENOENT},
		"no permission":  {cmd: Command{Path: file("plain", "#!/bin/sh\n", 0o644)}, errno: syscall.EACCES},
		"no format":      {cmd: Command{Path: file("text", "hello\n", 0o755)}, errno: syscall.ENOEXEC},
		"too long":       {cmd: Command{Path: good, Args: []string{"x", strings.Repeat("x", 8<<20)}}, errno: syscall.E2BIG},
		"far too long":   {cmd: Command{Path: good, Env: []string{strings.Repeat("x", maxRequest)}}, errno: syscall.E2BIG},
		"NUL":            {cmd: Command{Path: good, Args: []string{"a\x00b"}}, errno: syscall.EINVAL},
		"no directory":   {Command{Path: good, Dir: good + "x"}, syscall.ENOENT, true},
		"file as dir":    {Command{Path: good, Dir: good}, syscall.ENOTDIR, true},
	} {
		err := r.run(t.Context(), c.cmd).err
		if _, isExec := errors.AsType[*ExecError](err); !errors.Is(err, c.errno) || isExec == c.machinery {
			t.Errorf("%s: got %T: %v", name, err, err)
		}
	}
	r.want(r.run(t.Context(), Command{Path: good}), Exit{}, "")
}

func TestOutputLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	limited := func(script string, limit int64) result {
		cmd := bash(r.dir, script)
		cmd.MaxOutput = limit
		return r.run(t.Context(), cmd)
	}
	r.want(limited("yes", 16<<20), Exit{Code: -1, Signal: syscall.SIGTERM, Overflowed: true}, strings.Repeat("y\n", 8<<20))
	r.want(limited("printf abcd", 4), Exit{}, "abcd")
	if got := limited("printf abcde", 4); !got.exit.Overflowed || got.output != "abcd" {
		t.Errorf("one byte over: %+v", got)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestFailedWriteEndsTheChild(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	cmd := bash(r.dir, "echo $$ >pid; echo x; sleep 40")
	cmd.Output = fullDisk{}
	if exit, err := r.Run(t.Context(), cmd); !errors.Is(err, syscall.ENOSPC) || exit.Signal != syscall.SIGTERM {
		t.Errorf("got %+v, %v", exit, err)
	}
	r.wantDead(r.pid("pid"))
}

func TestForegroundDrain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		child    string
		unclosed bool
		prefix   string
	}{
		"late output":   {`(sleep .1; echo late)`, false, "late\n"},
		"redirected":    {`sleep 40 >/dev/null 2>&1`, false, ""},
		"silent holder": {`sleep 40`, true, ""},
		"noisy holder":  {`(while echo t; do sleep .1; done)`, true, strings.Repeat("t\n", 15)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			got := r.gate(c.child + " & echo $! >pid")
			if got.err != nil || got.exit != (Exit{Unclosed: c.unclosed}) || !strings.HasPrefix(got.output, c.prefix) {
				t.Errorf("got %+v", got)
			}
			r.wantDead(r.pid("pid"))
		})
	}
}

func TestBackgroundLivesUntilSweep(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	other := &rig{t, r.Spawner, r.NewScope(), r.dir}
	r.want(other.tool(`sleep 40 & echo $! >other`), Exit{}, "")
	r.want(r.tool(`(until [ -e go ]; do sleep .01; done; head -c 1000000 /dev/zero && touch logged; sleep 40) &
		echo $! >server; echo up`), Exit{}, "up\n")
	r.want(r.tool(`(trap '' TERM; touch deaf; sleep 40) & echo $! >stubborn; touch go`), Exit{}, "")
	r.eventually("the server logs more than a pipe holds", func() bool { return r.exists("logged") && r.exists("deaf") })
	if got := r.tool(`yes & echo $! >flood`); got.err != nil || got.exit != (Exit{}) {
		t.Errorf("beside a flood: %+v, %v", got.exit, got.err)
	}
	if !running(r.pid("server")) || !Alive(r.evidenceDir) {
		t.Error("the server is dead or unrecorded")
	}
	if err := r.Sweep(); err != nil {
		t.Error(err)
	}
	r.wantDead(r.pid("server"), r.pid("stubborn"), r.pid("flood"))
	if !running(r.pid("other")) {
		t.Error("another scope's process was swept")
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, output string
		exit           Exit
	}{
		"plain":    {`sleep 40 & echo $! >pid; wait`, "", terminated},
		"deaf":     {`trap '' TERM; sleep 40 & echo $! >pid; wait`, "", killed},
		"stopped":  {`(sleep .05; echo $$ >pid) & kill -STOP $$; sleep 40`, "", terminated},
		"trap":     {`trap 'echo bye' EXIT; (trap '' TERM; sh -c 'echo $$ >pid; exec sleep 40') & wait`, "bye\n", terminated},
		"draining": {`(while kill -0 $$ 2>/dev/null; do sleep .01; done; exec sh -c 'echo $$ >pid; exec sleep 40') &`, "", Exit{Cancelled: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			ctx, cancel := context.WithCancel(t.Context())
			done := r.begin(ctx, c.script)
			pid := r.pid("pid")
			cancel()
			r.want(<-done, c.exit, c.output)
			r.wantDead(pid)

			r.want(<-r.begin(ctx, "touch late"), Exit{Code: -1, Cancelled: true}, "")
			if r.exists("late") {
				t.Error("a child started after the cancellation")
			}
		})
	}
}

func TestCancelDuringStarts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	var runs []<-chan result
	for range 200 {
		runs = append(runs, r.begin(ctx, "touch begun; sleep 40 & sleep 40"))
	}
	r.eventually("a child starts", func() bool { return r.exists("begun") })
	cancel()
	for _, done := range runs {
		if got := <-done; got.err != nil || !got.exit.Cancelled {
			t.Errorf("got %+v", got)
		}
	}
	if Alive(r.evidenceDir) {
		t.Error("a group is left")
	}
}
