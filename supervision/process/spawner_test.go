package process

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestUnusedSpawnerLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, warm := range []bool{false, true} {
		r := newRig(t)
		if warm {
			r.Spawner = WarmSpawner()
			r.RecordIn(r.dir + "/evidence")
			r.eventually("the spawner starts", func() bool { return r.link.Load() != nil })
		}
		if err := errors.Join(r.Sweep(), r.Close(), r.Close()); err != nil || r.exists("evidence") {
			t.Errorf("warm %v: %v; evidence left: %v", warm, err, r.exists("evidence"))
		}
	}
}

func TestHurry(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	done := r.begin(t.Context(), `trap 'touch asked' TERM; sleep 40 & echo $! >pid; wait`)
	pid := r.pid("pid")
	r.Hurry()
	r.want(<-done, killed, "")
	r.wantDead(pid)
	r.want(r.gate("touch asked"), Exit{Code: -1, Cancelled: true}, "")
	if err := r.Close(); err != nil || r.exists("asked") {
		t.Errorf("Close: %v; a child had its grace or started late: %v", err, r.exists("asked"))
	}
}

func TestCloseEndsPendingRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	done := r.begin(t.Context(), `sleep 40 & echo $! >pid; kill -STOP $PPID; echo $PPID >spawner; wait`)
	pid, spawner := r.pid("pid"), r.pid("spawner")
	if err := r.Close(); err != nil {
		t.Error(err)
	}
	r.wantDead(pid, spawner)
	r.want(<-done, terminated, "")
}

func TestSpawnerOutlastsOrdinarySignals(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.want(r.gate(`kill -TERM $PPID; kill -PIPE $PPID; sleep .05`), Exit{}, "")
	r.want(r.gate(`kill -TERM $$; sleep 40`), Exit{Code: -1, Signal: syscall.SIGTERM}, "")
}

func TestDeathOfTheSpawner(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.want(r.tool(`sleep 40 & echo $! >background`), Exit{}, "")
	done := r.begin(t.Context(), `sleep 40 & echo $! >pending; wait`)
	pending := r.pid("pending")
	r.eventually("both groups are recorded", func() bool {
		data, _ := os.ReadFile(filepath.Join(r.evidenceDir, "groups"))
		return !strings.Contains(string(data), "?")
	})
	if err := syscall.Kill(r.link.Load().pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{(<-done).err, r.gate("true").err, r.Close()} {
		if !errors.Is(err, ErrSpawnerDied) || !strings.Contains(err.Error(), "killed") {
			t.Errorf("got %v", err)
		}
	}
	r.wantDead(pending, r.pid("background"))
}

func TestNothingStartsUnrecorded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if err := os.WriteFile(r.evidenceDir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	err := r.gate("touch ran").err
	if _, isExec := errors.AsType[*ExecError](err); isExec || !errors.Is(err, syscall.ENOTDIR) || r.exists("ran") {
		t.Errorf("got %v; ran: %v", err, r.exists("ran"))
	}
}

func TestEvidencePrecedesTheChild(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for range 5 {
		r.want(r.gate(`read line <evidence/groups; [[ $line = "?" || $line = $$ ]] && echo $(wc -c <evidence/groups)`), Exit{}, "8\n")
	}
}

func TestAlive(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	slot := func(text string) string { return (text + "       ")[:7] + "\n" }
	r.gate("echo $$ >dead")
	done := r.begin(t.Context(), "echo $$ >live; sleep 40")
	dead, live := slot(strconv.Itoa(r.pid("dead"))), slot(strconv.Itoa(r.pid("live")))
	for text, want := range map[string]bool{
		"": false, slot(""): false, dead + slot(""): false,
		dead + live: true, slot("?"): true, slot("1"): true, slot("-5"): true, slot(" 12"): true,
		dead[:5]: true, strings.Repeat("\x00", 8): true,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "groups"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if Alive(dir) != want {
			t.Errorf("Alive(%q) is not %v", text, want)
		}
	}
	if Alive(filepath.Join(r.dir, "absent")) || Alive(t.TempDir()) || !Alive(r.dir) {
		t.Error("an absent or empty directory is idle, and one with unknown entries is not")
	}
	r.Hurry()
	<-done
}
