package process

import (
	"bytes"
	"context"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

type runFunc func(context.Context, Command) error

// contenders runs each iteration of a benchmark on a new spawner, whose start
// and end therefore count, and then on plain os/exec.
func contenders(b *testing.B, iteration func(*testing.B, runFunc)) {
	b.Run("spawner", func(b *testing.B) {
		b.ReportAllocs()
		evidence := b.TempDir() + "/evidence"
		for b.Loop() {
			s := NewSpawner(evidence)
			iteration(b, func(ctx context.Context, cmd Command) error {
				_, err := s.NewScope().Run(ctx, cmd)
				return err
			})
			if err := s.Close(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("exec", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			iteration(b, plainExec)
		}
	})
}

func plainExec(ctx context.Context, c Command) error {
	cmd := exec.CommandContext(ctx, c.Path, c.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = c.Env, c.Output, c.Output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

func BenchmarkRun(b *testing.B) {
	for _, load := range []struct {
		name         string
		total, width int64
	}{{"one", 1, 1}, {"chain", 50, 1}, {"fan32", 32, 32}, {"fan1k", 1000, 256}, {"wide", 2000, 2000}} {
		b.Run(load.name, func(b *testing.B) {
			echo := bash("", "echo hello")
			contenders(b, func(b *testing.B, run runFunc) {
				var next atomic.Int64
				var workers sync.WaitGroup
				for range load.width {
					workers.Go(func() {
						for next.Add(1) <= load.total {
							cmd, out := echo, new(bytes.Buffer)
							cmd.Output = out
							if err := run(b.Context(), cmd); err != nil || out.String() != "hello\n" {
								b.Errorf("got %q, %v", out, err)
							}
						}
					})
				}
				workers.Wait()
			})
		})
	}
}

// readiness counts a child as ready at its only write.
type readiness struct{ *sync.WaitGroup }

func (r readiness) Write(b []byte) (int, error) {
	r.Done()
	return len(b), nil
}

func BenchmarkCancel(b *testing.B) {
	contenders(b, func(b *testing.B, run runFunc) {
		b.StopTimer()
		ctx, cancel := context.WithCancel(b.Context())
		var ready, ended sync.WaitGroup
		cmd := bash("", "sleep 30 & sleep .5; echo; exec sleep 30")
		cmd.Output = readiness{&ready}
		for range 256 {
			ready.Add(1)
			ended.Go(func() {
				if err := run(ctx, cmd); err != nil {
					b.Error(err)
				}
			})
		}
		ready.Wait()
		b.StartTimer()
		cancel()
		ended.Wait()
	})
}
