package spawner

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"unsafe"
)

const (
	// A received descriptor is not close-on-exec at once, so no other fork may
	// be under way.
	maxForkers    = 1
	descriptorDir = "/dev/fd"
	receiveFlags  = 0

	sigSetMask = 3
)

var childSignals = make(chan os.Signal, 1)

func executable() (string, error) { return os.Executable() }

func received(fd int) { syscall.CloseOnExec(fd) }

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// becomeGuardian catches signals, so that the spawner outlasts them and its
// children get the default even where the caller ignored one.
func becomeGuardian() error {
	signal.Notify(childSignals, syscall.SIGCHLD)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP,
		syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT)
	return nil
}

// unblockSignals gives the calling goroutine a thread with the empty signal
// mask that its children are to inherit.
func unblockSignals() {
	runtime.LockOSThread()
	var none uint32
	_, _, _ = syscall.RawSyscall(syscall.SYS___PTHREAD_SIGMASK, sigSetMask, uintptr(unsafe.Pointer(&none)), 0)
}

// awaitExit blocks until a child may have ended.
func awaitExit() { <-childSignals }

// childGroups finds no strays: without a subreaper, orphans go to launchd.
func childGroups() []int { return nil }

// sessionExists and groupsBySession find nothing beyond a job's own group.
func sessionExists(int) bool         { return false }
func groupsBySession() map[int][]int { return nil }
