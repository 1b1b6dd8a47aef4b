package process

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// rig is a spawner with a scope and a working directory.
type rig struct {
	testing.TB
	*Spawner
	*Scope
	dir string
}

func newRig(t testing.TB) *rig {
	dir := t.TempDir()
	s := NewSpawner(filepath.Join(dir, "evidence"))
	t.Cleanup(func() { _ = s.Close() })
	return &rig{t, s, s.NewScope(), dir}
}

func bash(dir, script string) Command {
	path, err := exec.LookPath("bash")
	if err != nil {
		panic(err)
	}
	return Command{Path: path, Args: []string{"bash", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}, Dir: dir}
}

type result struct {
	exit   Exit
	output string
	err    error
}

func (r *rig) run(ctx context.Context, cmd Command) result {
	var out bytes.Buffer
	cmd.Output = &out
	exit, err := r.Run(ctx, cmd)
	return result{exit, out.String(), err}
}

func (r *rig) gate(script string) result { return r.run(r.Context(), bash(r.dir, script)) }

func (r *rig) tool(script string) result {
	cmd := bash(r.dir, script)
	cmd.Background = true
	return r.run(r.Context(), cmd)
}

// begin runs a script without waiting for it.
func (r *rig) begin(ctx context.Context, script string) <-chan result {
	done := make(chan result, 1)
	go func() { done <- r.run(ctx, bash(r.dir, script)) }()
	return done
}

func (r *rig) want(got result, exit Exit, output string) {
	r.Helper()
	if got != (result{exit, output, nil}) {
		r.Errorf("got %+v, %.200q, %v; want %+v, %.200q", got.exit, got.output, got.err, exit, output)
	}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for end := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			r.Fatalf("never happened: %s", what)
		}
	}
}

// pid waits for a script to write a process id to the named file.
func (r *rig) pid(name string) (pid int) {
	r.Helper()
	r.eventually("a pid in "+name, func() bool {
		data, _ := os.ReadFile(filepath.Join(r.dir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 1
	})
	return pid
}

func (r *rig) exists(name string) bool {
	_, err := os.Stat(filepath.Join(r.dir, name))
	return err == nil
}

func (r *rig) wantDead(pids ...int) {
	r.Helper()
	for _, pid := range pids {
		if running(pid) {
			r.Errorf("process %d is still running", pid)
		}
	}
}

// running is false for a zombie, which a container's init may never reap.
func running(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}
