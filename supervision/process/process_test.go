package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"syscall"
	"testing"
)

func (r *rig) serve(ctx context.Context, cmd Command) *Process {
	r.Helper()
	p, err := r.Start(ctx, cmd)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = p.Stdout.Close() })
	return p
}

func TestStartTalksOverPipes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var stderr bytes.Buffer
	cmd := bash(r.dir, `echo ready >&2; while read -r line; do echo "got $line"; done; echo bye; exit 3`)
	cmd.Output = &stderr
	p := r.serve(t.Context(), cmd)
	if !Alive(filepath.Join(r.dir, "evidence")) {
		t.Error("its group is not in the evidence")
	}
	out := bufio.NewReader(p.Stdout)
	_, _ = io.WriteString(p.Stdin, "one\n")
	if line, err := out.ReadString('\n'); line != "got one\n" {
		t.Errorf("read %q, %v", line, err)
	}
	_ = p.Stdin.Close()
	exit, err := p.Wait()
	r.want(result{exit, stderr.String(), err}, Exit{Code: 3}, "ready\n")
	if rest, err := io.ReadAll(out); string(rest) != "bye\n" || err != nil {
		t.Errorf("after its exit, read %q, %v", rest, err)
	}
}

func TestStartedProcessEnds(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"stop", "context", "sweep", "close"} {
		r := newRig(t)
		ctx, cancel := context.WithCancel(t.Context())
		p := r.serve(ctx, bash(r.dir, `sleep 40 & echo $! >pid; wait`))
		pid := r.pid("pid")
		map[string]func(){"stop": p.Stop, "context": cancel, "sweep": func() { _ = r.Sweep() }, "close": func() { _ = r.Close() }}[by]()
		exit, err := p.Wait()
		r.want(result{exit, "", err}, Exit{Code: -1, Signal: syscall.SIGTERM, Cancelled: by != "stop"}, "")
		r.wantDead(pid)
		if _, err := p.Stdin.Write([]byte("late")); err == nil {
			t.Errorf("%s: stdin is still open", by)
		}
		cancel()
	}
}

func TestStdoutEndsThoughADescendantHoldsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	p := r.serve(t.Context(), bash(r.dir, `(setsid sleep 40 2>/dev/null &); echo last`))
	if all, err := io.ReadAll(p.Stdout); string(all) != "last\n" || err != nil {
		t.Errorf("read %q, %v", all, err)
	}
}

func TestStartOfAMissingProgram(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, err := r.Start(t.Context(), Command{Path: filepath.Join(r.dir, "absent")})
	if failed, ok := errors.AsType[*ExecError](err); !ok || failed.Err != syscall.ENOENT {
		t.Errorf("got %v", err)
	}
	r.want(r.gate("cat; echo next"), Exit{}, "next\n")
}
