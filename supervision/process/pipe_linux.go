package process

import (
	"os"
	"syscall"
)

// newPipe gives us the end with the given index: zero reads and one writes.
func newPipe(end int) (ours *os.File, theirs int, err error) {
	var fds [2]int
	if err := syscall.Pipe2(fds[:], syscall.O_CLOEXEC); err != nil {
		return nil, 0, err
	}
	return pollFirst([2]int{fds[end], fds[1-end]})
}
