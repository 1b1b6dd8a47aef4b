package process

import (
	"os"
	"syscall"
)

func newPipe() (read *os.File, write int, err error) {
	var fds [2]int
	if err := syscall.Pipe2(fds[:], syscall.O_CLOEXEC); err != nil {
		return nil, 0, err
	}
	return pollFirst(fds)
}
