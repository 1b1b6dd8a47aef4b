package rig

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// Adopt makes this process the parent of every orphan beneath it, so that none
// can leave its sight, whatever session or group it moves to.
func Adopt() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// AwaitExit waits for a child to end, without reaping it, and returns the CPU
// time that it used itself, apart from its children.
func AwaitExit(pid int) (time.Duration, error) {
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(unix.P_PID, pid, nil, unix.WEXITED|unix.WNOWAIT, nil)
	}
	const scheduled = 2 // the kind of clock that clock_getcpuclockid(3) gives
	var used unix.Timespec
	err = errors.Join(err, unix.ClockGettime(int32(^pid<<3|scheduled), &used))
	return time.Duration(used.Nano()), err
}
