package rig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Survivors waits up to patience for every descendant of this process to end,
// then kills those that have not and returns their command lines. It needs
// Adopt, and takes the status of any child, so none may be awaited elsewhere.
func Survivors(patience time.Duration) []string {
	deadline := time.Now().Add(patience)
	for pause := 200 * time.Microsecond; time.Now().Before(deadline); pause = min(2*pause, 10*time.Millisecond) {
		if childless() {
			return nil
		}
		time.Sleep(pause)
	}
	// Only children are signalled: their ids cannot pass to another process before
	// we reap them, and their own children then become ours.
	var survivors []string
	for !childless() {
		for _, pid := range children() {
			if words, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); len(words) > 0 {
				survivors = append(survivors, string(bytes.ReplaceAll(bytes.TrimRight(words, "\x00"), []byte{0}, []byte{' '})))
			}
			_ = syscall.Kill(pid, syscall.SIGKILL)
			_, _ = syscall.Wait4(pid, nil, 0, nil)
		}
	}
	return survivors
}

// childless reaps what has ended, and reports whether that was everything.
func childless() bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if pid <= 0 {
			return errors.Is(err, syscall.ECHILD)
		}
	}
}

func children() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	self := strconv.Itoa(os.Getpid())
	for _, path := range paths {
		stat, _ := os.ReadFile(path)
		// After the name in brackets come the state and the parent.
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == self {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}
