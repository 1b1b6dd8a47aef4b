package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// The test binary also plays the program, in the roles below, so that it can be
// killed or given odd limits. It works in its current directory.
var roles = map[string]func(*Scope, string) error{
	"run":      runScript,
	"blocked":  runWithSignalsBlocked,
	"replaced": runAfterReplacement,
	"crowd":    runCrowd,
	"starved":  runStarved,
}

func TestMain(m *testing.M) {
	role := roles[os.Getenv("ROLE")]
	if role == nil {
		os.Exit(m.Run())
	}
	s := NewSpawner("evidence")
	if err := errors.Join(role(s.NewScope(), os.Getenv("SCRIPT")), s.Close()); err != nil {
		fmt.Println(err)
	}
	syscall.Exit(0)
}

func runScript(sc *Scope, script string) error {
	cmd := bash("", script)
	cmd.Output, cmd.Background = os.Stdout, true
	_, err := sc.Run(context.Background(), cmd)
	return err
}

func runWithSignalsBlocked(sc *Scope, script string) error {
	runtime.LockOSThread()
	var blocked unix.Sigset_t
	blocked.Val[0] = 1<<(syscall.SIGUSR1-1) | 1<<(syscall.SIGALRM-1)
	return errors.Join(unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, nil), runScript(sc, script))
}

func runAfterReplacement(sc *Scope, script string) error {
	return errors.Join(os.Remove("program"), os.WriteFile("program", []byte("new"), 0o700), runScript(sc, script))
}

// runCrowd runs many more stages than there are descriptors.
func runCrowd(sc *Scope, script string) error {
	descriptors := func() int {
		open, _ := os.ReadDir("/proc/self/fd")
		return len(open)
	}
	errs := make([]error, 17)
	errs[16] = runScript(sc, "true")
	before := descriptors()
	var workers sync.WaitGroup
	for i := range 16 {
		workers.Go(func() {
			for range 12 {
				errs[i] = errors.Join(errs[i], runScript(sc, script))
			}
		})
	}
	workers.Wait()
	fmt.Println("descriptors gained:", descriptors()-before)
	err := sc.Sweep()
	fmt.Println("alive:", Alive("evidence"))
	return errors.Join(err, errors.Join(errs...))
}

func runStarved(sc *Scope, script string) error {
	if err := runScript(sc, script); err != nil {
		return err
	}
	var hoard []int
	for fd, err := syscall.Dup(0); err == nil; fd, err = syscall.Dup(0) {
		hoard = append(hoard, fd)
	}
	err := runScript(sc, script)
	_, isExec := errors.AsType[*ExecError](err)
	fmt.Println("machinery:", errors.Is(err, syscall.EMFILE) && !isExec)
	for _, fd := range hoard {
		closeFD(fd)
	}
	return runScript(sc, script)
}

// parent prepares the program, as started by a shell after setup.
func (r *rig) parent(setup, role, script string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		r.Fatal(err)
	}
	cmd := exec.CommandContext(r.Context(), "bash", "-c", "P=$0\n"+setup+"\nexec \"$P\"", self)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "ROLE="+role, "SCRIPT="+script, "API_KEY=canary")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func TestUnderAnOddParent(t *testing.T) {
	t.Parallel()
	const signals = `exec grep -E '^Sig(Blk|Ign)' /proc/self/status`
	const noSignals = "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n"
	for name, c := range map[string]struct{ setup, role, script, want string }{
		"default signals": {``, "run", signals, noSignals},
		"ignored signals": {`trap '' HUP INT QUIT PIPE TERM TSTP TTIN TTOU USR2`, "run", signals, noSignals},
		"blocked signals": {``, "blocked", signals, noSignals},
		"limits":          {`ulimit -Sn 123; ulimit -Ss 4096; umask 027`, "run", `ulimit -Sn; ulimit -Ss; umask`, "123\n4096\n0027\n"},
		"descriptors":     {`exec 3>lock 9>lock`, "run", `ls /proc/$$/fd; ls -l /proc/$PPID/fd 2>&1 | grep -c lock`, "0\n1\n2\n0\n"},
		"streams":         {``, "run", `readlink /proc/$PPID/fd/[012]`, strings.Repeat("/dev/null\n", 3)},
		"closed streams":  {`exec <&- 2>&-`, "run", `cat; echo ok >&2`, "ok\n"},
		"secrets":         {``, "run", `cat /proc/$PPID/environ /proc/$$/environ | grep -c canary`, "0\n"},
		"replaced binary": {`cp "$P" program; P=./program`, "replaced", `echo ok`, "ok\n"},
		"few descriptors": {`ulimit -n 100`, "crowd", `sleep 40 &`, "descriptors gained: 0\nalive: false\n"},
		"no descriptors":  {`ulimit -n 64`, "starved", `echo ok`, "ok\nmachinery: true\nok\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got, err := newRig(t).parent(c.setup, c.role, c.script).CombinedOutput(); string(got) != c.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

// escapees leaves processes outside its group, some deaf and one two deep.
const escapees = `
	setsid sh -c 'echo $$ >plain; exec sleep 40' &
	setsid sh -c 'trap "" TERM; setsid sh -c "echo \$\$ >nested; exec sleep 40" & echo $$ >deaf; wait' &
	(set -m; sleep 40 & echo $! >job)
	echo $PPID >spawner
`

func (r *rig) escapees() []int {
	return []int{r.pid("plain"), r.pid("deaf"), r.pid("nested"), r.pid("job"), r.pid("spawner")}
}

func TestCloseEndsEscapees(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.want(r.tool(escapees+"echo up"), Exit{}, "up\n")
	pids := r.escapees()
	if err := errors.Join(r.Sweep(), r.Close()); err != nil {
		t.Error(err)
	}
	r.wantDead(pids...)
}

func TestDeathOfTheParent(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			parent := r.parent("", "run", escapees+`trap '' TERM; sleep 40 & echo $! >child; wait`)
			parent.Stdout = io.Discard // Wait returns only if nothing else holds the pipe
			if err := parent.Start(); err != nil {
				t.Fatal(err)
			}
			pids := append(r.escapees(), r.pid("child"))
			if !Alive(r.evidenceDir) {
				t.Error("the running group is not in the evidence")
			}
			if err := syscall.Kill(-parent.Process.Pid, sig); err != nil || parent.Wait() == nil {
				t.Fatal("the parent was not killed: ", err)
			}
			start := time.Now()
			r.eventually("the spawner ends", func() bool { return !running(r.pid("spawner")) })
			t.Log("all gone after", time.Since(start))
			r.wantDead(pids...)
			if r.exists("evidence") {
				t.Error("the evidence is left")
			}
		})
	}
}

func TestOrphansAreReaped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.want(r.tool(`setsid sh -c 'echo $$ >pid; sleep .1' &>/dev/null &`), Exit{}, "")
	entry := filepath.Join("/proc", strconv.Itoa(r.pid("pid")))
	r.eventually("not even a zombie is left", func() bool {
		_, err := os.Stat(entry)
		return err != nil
	})
}
