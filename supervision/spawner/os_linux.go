package spawner

import (
	"runtime"
	"syscall"
	"unsafe"
)

const (
	maxForkers    = 8
	descriptorDir = "/proc/self/fd"
	receiveFlags  = syscall.MSG_CMSG_CLOEXEC

	prSetChildSubreaper = 36
	waitAny, waitPID    = 0, 1
	sigDefault          = 0
	sigIgnore           = 1
	sigSetMask          = 2
	sigsetSize          = 8
)

// executable names the running binary even after it was replaced on disk.
func executable() (string, error) { return "/proc/self/exe", nil }

func received(int) {}

// childAttributes adds a death signal for the moment in which a child is
// running but not yet named in the evidence. It is safe here because the
// threads that fork with it last as long as the process.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// becomeGuardian adopts orphans, and outlasts the signals that a service
// manager sends to every process at once.
//
// Children must not inherit an ignored signal. Go resets, in a child, each
// signal for which it installed a handler, so only those are ignored here, and
// those that were ignored from the start get their default back.
func becomeGuardian() error {
	for sig := syscall.Signal(1); sig <= 64; sig++ {
		if sigaction(sig, nil) == sigIgnore {
			sigaction(sig, &action{handler: sigDefault})
		} else if sig == syscall.SIGTERM || sig == syscall.SIGINT || sig == syscall.SIGHUP {
			sigaction(sig, &action{handler: sigIgnore})
		}
	}
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0); errno != 0 {
		return errno
	}
	return nil
}

// action is the kernel's struct sigaction.
type action struct {
	handler uintptr
	_       [4]uintptr
}

// sigaction returns the handler that was in place.
func sigaction(sig syscall.Signal, set *action) uintptr {
	var old action
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(&old)), sigsetSize, 0, 0)
	return old.handler
}

// unblockSignals gives the calling goroutine a thread with the empty signal
// mask that its children are to inherit. Staying on one thread is slower, so it
// does only if the spawner was started with some signal blocked.
func unblockSignals() {
	runtime.LockOSThread()
	var none, old uint64
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, sigSetMask, uintptr(unsafe.Pointer(&none)), uintptr(unsafe.Pointer(&old)), sigsetSize, 0, 0)
	if old == 0 {
		runtime.UnlockOSThread()
	}
}

// awaitExit blocks until a child can be reaped or there is none.
func awaitExit() { peek(waitAny, 0, 0) }

// peek waits without reaping, and reports whether there is such a child.
func peek(kind, id, options uintptr) bool {
	var info [128]byte
	_, _, errno := syscall.Syscall6(syscall.SYS_WAITID, kind, id, uintptr(unsafe.Pointer(&info)), options|syscall.WEXITED|syscall.WNOWAIT, 0, 0)
	return errno == 0
}

// childGroups lists the process groups of the spawner's children. It asks
// about every process, since not all kernels list children in /proc.
func childGroups() []int {
	pids, _ := numberedEntries("/proc") // what is missed now is found in the next round
	own := syscall.Getpgrp()
	var ids []int
	for _, pid := range pids {
		if peek(waitPID, uintptr(pid), syscall.WNOHANG) {
			if id, err := syscall.Getpgid(pid); err == nil && id > 1 && id != own {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// sessionExists costs one call: the kernel lets an id own a descriptor for as
// long as some process has it as its pid, group or session. The socket raises
// no signals, so its owner means nothing else.
func sessionExists(id int) bool {
	_, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, socketFD, syscall.F_SETOWN, uintptr(id))
	return errno == 0
}

// groupsBySession lists the process groups of every session.
func groupsBySession() map[int][]int {
	pids, _ := numberedEntries("/proc") // what is missed now is found in a later round
	found, seen := map[int][]int{}, map[int]bool{}
	for _, pid := range pids {
		group, err := syscall.Getpgid(pid)
		if err != nil || group <= 1 || seen[group] {
			continue
		}
		if session, _, errno := syscall.RawSyscall(syscall.SYS_GETSID, uintptr(pid), 0, 0); errno == 0 {
			found[int(session)], seen[group] = append(found[int(session)], group), true
		}
	}
	return found
}
