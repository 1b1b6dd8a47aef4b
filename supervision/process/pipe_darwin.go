package process

import (
	"os"
	"syscall"
)

func newPipe() (read *os.File, write int, err error) {
	return newPair(func() (fds [2]int, err error) {
		err = syscall.Pipe(fds[:])
		return fds, err
	})
}
