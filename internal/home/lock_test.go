package home

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// With HOLD_RUN_IN set, the test binary is a run that lasts until its stdin closes.
func TestMain(m *testing.M) {
	if dir := os.Getenv("HOLD_RUN_IN"); dir != "" {
		run, err := Home{Dir: dir}.Claim(time.Now())
		if err != nil {
			panic(err)
		}
		fmt.Println(run.Name)
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = run.Release()
		return
	}
	m.Run()
}

// expectLive asks from many readers at once, none of which may mislead another.
func expectLive(t *testing.T, h Home, name string, want bool) {
	t.Helper()
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			for range 100 {
				if live, err := h.Live(name); live != want || err != nil {
					t.Errorf("Live = %v, %v; want %v", live, err, want)
					return
				}
			}
		})
	}
	readers.Wait()
}

func TestLiveExactlyWhileTheProcessExists(t *testing.T) {
	h := established(t)
	holder := exec.Command(os.Args[0])
	holder.Env = append(os.Environ(), "HOLD_RUN_IN="+h.Dir)
	stdin, _ := holder.StdinPipe()
	stdout, _ := holder.StdoutPipe()
	must(t, holder.Start())
	defer stdin.Close()
	defer func() { _ = holder.Process.Kill() }()
	name, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	name = strings.TrimSpace(name)
	expectLive(t, h, name, true)

	must(t, holder.Process.Signal(syscall.SIGSTOP))
	longAgo := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(h.lockPath(name), longAgo, longAgo))
	expectLive(t, h, name, true)

	must(t, os.Chtimes(h.lockPath(name), time.Now(), time.Now()))
	must(t, holder.Process.Kill())
	_ = holder.Wait()
	expectLive(t, h, name, false)
}

func TestAnotherRuntimesLockIsJudgedByItsTimestamp(t *testing.T) {
	h := established(t)
	expectLive(t, h, "r", false)
	must(t, os.MkdirAll(h.lockPath("r"), 0o755))
	expectLive(t, h, "r", true)
	stale := time.Now().Add(-staleAfter)
	must(t, os.Chtimes(h.lockPath("r"), stale, stale))
	expectLive(t, h, "r", false)
}

func TestLockIsRefreshedUntilItIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := established(t)
		run, err := h.Claim(time.Now())
		must(t, err)
		path := h.lockPath(run.Name)
		must(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0))) // as after a long sleep
		time.Sleep(time.Minute)
		synctest.Wait()
		if info, _ := os.Stat(path); time.Since(info.ModTime()).Abs() > refreshEvery || len(run.Lost()) > 0 {
			t.Fatalf("refreshed at %v, lost: %v", info.ModTime(), len(run.Lost()) > 0)
		}

		must(t, errors.Join(os.Remove(path), os.Mkdir(path, 0o700)))
		if err := <-run.Lost(); !errors.Is(err, errLockGone) {
			t.Errorf("lost: %v", err)
		}
		must(t, run.Release())
		if _, err := os.Stat(path); err != nil {
			t.Errorf("released a lock that was no longer ours: %v", err)
		}
	})
}

func TestAHeldRunIsNotRetired(t *testing.T) {
	h := established(t)
	must(t, errors.Join(os.MkdirAll(h.RunDir("donor"), 0o700), os.Mkdir(h.RunDir("other"), 0o700)))
	h.Hold("donor")
	h.Hold("donor") // two resumes may share one
	if !h.Held("donor") || h.Held("other") {
		t.Errorf("Held is %v for the donor and %v for the other", h.Held("donor"), h.Held("other"))
	}
	must(t, h.Retire("other"))
	if err := h.Retire("donor"); err == nil || len(h.Retired()) != 1 {
		t.Errorf("Retire = %v, with %q retired", err, h.Retired())
	}
}
