// Package spawner is the one process that starts, signals and reaps every
// child of a run. It holds few descriptors, so forking stays cheap, and when
// its socket closes, for whatever reason, it ends everything beneath it.
//
// The process is the running binary executed again and taken over by this
// package's init. Go initialises the first package, by import path, whose
// imports are ready, so importing anything that comes after os (fmt, strings,
// os/signal, x/sys) would let every heavy library start up first.
package spawner

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
)

const (
	// processName omits the program's name, so that killing the program by
	// name leaves the spawner to clean up.
	processName = "process-spawner"
	markerVar   = "BOT_SPAWNER"
	socketFD    = 3
)

func init() {
	if len(os.Args) != 1 || os.Args[0] != processName {
		return
	}
	if _, ok := syscall.Getenv(markerVar); ok {
		syscall.Exit(run())
	}
}

// Launch starts a spawner that serves the given socket, and returns its pid.
func Launch(socket int) (int, error) {
	self, err := executable()
	if err != nil {
		return 0, err
	}
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer closeFD(null)
	return syscall.ForkExec(self, []string{processName}, &syscall.ProcAttr{
		Env: []string{
			markerVar + "=1",
			// A fork occupies a scheduler slot until its child has executed.
			"GOMAXPROCS=" + strconv.Itoa(forkers()+2),
			// With no stderr, dying is how a race-detector build reports.
			"GORACE=halt_on_error=1",
		},
		Files: []uintptr{uintptr(null), uintptr(null), uintptr(null), socketFD: uintptr(socket)},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
}

// forkers is how many children may be between fork and exec at once. On a busy
// machine much of that time is a wait to be scheduled, so it exceeds the cores.
func forkers() int { return min(2*runtime.NumCPU(), maxForkers) }

// run serves until the socket closes. Its exit code is zero only if nothing is
// left alive.
func run() int {
	syscall.CloseOnExec(socketFD)
	if closeInherited() != nil || becomeGuardian() != nil {
		return 1
	}
	groups := newGroups()
	go groups.reap()
	go groups.watch()
	serve(groups)
	if !groups.shutDown() {
		return 1
	}
	_ = RemoveEvidence(groups.evidence.dir) // a client that still lives tries again, and reports
	return 0
}

// closeInherited drops the descriptors that the program's own caller left
// open. They are the ones without close-on-exec, which Go always sets.
func closeInherited() error {
	open, err := numberedEntries(descriptorDir)
	for _, fd := range open {
		flags, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFD, 0)
		if fd > socketFD && errno == 0 && flags&syscall.FD_CLOEXEC == 0 {
			closeFD(fd)
		}
	}
	return err
}

func numberedEntries(dir string) ([]int, error) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), dir) // unlike os.Open, does not start the poller
	defer func() { _ = file.Close() }()
	names, err := file.Readdirnames(0)
	var numbers []int
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

// closeFD closes a descriptor that holds no unwritten data.
func closeFD(fd int) { _ = syscall.Close(fd) }
