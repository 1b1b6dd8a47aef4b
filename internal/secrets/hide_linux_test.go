package secrets

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAChildCannotReadAHiddenEnvironment(t *testing.T) {
	if os.Getenv("HIDE_CANARY") != "" {
		showEnvironmentToAChild(t)
		return
	}
	self := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	self.Env = []string{"HIDE_CANARY=canary-7f3a9c", "PATH=" + os.Getenv("PATH")}
	out, err := self.CombinedOutput()
	if strings.Contains(string(out), "no unprivileged user") {
		t.Skip(string(out))
	}
	if err != nil || !strings.Contains(string(out), "before=true after=false") {
		t.Errorf("%v: %s", err, out)
	}
}

func showEnvironmentToAChild(t *testing.T) {
	if os.Geteuid() == 0 { // root reads anything
		const nobody = 65534
		if syscall.Setgid(nobody) != nil || syscall.Setuid(nobody) != nil {
			fmt.Println("no unprivileged user")
			return
		}
		if err := unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0); err != nil { // setuid cleared it
			t.Fatal(err)
		}
	}
	readable := func() bool {
		out, _ := exec.Command("cat", fmt.Sprintf("/proc/%d/environ", os.Getpid())).Output()
		return strings.Contains(string(out), "canary-7f3a9c")
	}
	before := readable()
	HideProcess()
	fmt.Printf("before=%t after=%t\n", before, readable())
}
