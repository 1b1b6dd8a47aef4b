package process

import (
	"os"
	"syscall"
)

// newPipe gives us the end with the given index: zero reads and one writes.
func newPipe(end int) (ours *os.File, theirs int, err error) {
	return newPair(func() (fds [2]int, err error) {
		err = syscall.Pipe(fds[:])
		return [2]int{fds[end], fds[1-end]}, err
	})
}
