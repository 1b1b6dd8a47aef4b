package process

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bot/supervision/spawner"
)

const readEnd, writeEnd = 0, 1

func newSocketPair() (ours *os.File, theirs int, err error) {
	return newPair(func() ([2]int, error) { return syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) })
}

// newPair makes two descriptors close-on-exec before any fork can copy them.
func newPair(create func() ([2]int, error)) (ours *os.File, theirs int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := create()
	if err != nil {
		return nil, 0, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return pollFirst(fds)
}

// pollFirst gives our end to Go's poller, so that waiting on it takes no
// thread. The other end stays blocking, as programs expect.
func pollFirst(fds [2]int) (ours *os.File, theirs int, err error) {
	if _, err = unix.FcntlInt(uintptr(fds[0]), unix.F_SETFL, unix.O_NONBLOCK); err != nil {
		closeFD(fds[0])
		closeFD(fds[1])
		return nil, 0, err
	}
	return os.NewFile(uintptr(fds[0]), "pipe"), fds[1], nil
}

// sendAll writes b, with fd attached to its first byte.
func sendAll(socket syscall.RawConn, b []byte, fd int) (sent int, err error) {
	var rights []byte
	if fd != spawner.NoFD {
		rights = syscall.UnixRights(fd)
	}
	// The descriptors in flight on all of a user's sockets count against the
	// sender's limit, until they are received.
	patience := 5000
	pollErr := socket.Write(func(socket uintptr) bool {
		for sent < len(b) {
			var n int
			switch n, err = syscall.SendmsgN(int(socket), b[sent:], rights, nil, 0); {
			case err == nil:
				sent, rights = sent+n, nil
			case errors.Is(err, syscall.EAGAIN):
				return false
			case isCongestion(err) && patience > 0:
				patience--
				time.Sleep(time.Millisecond)
			case !errors.Is(err, syscall.EINTR):
				return true
			}
		}
		return true
	})
	if pollErr != nil {
		return sent, syscall.EPIPE // the socket was closed here
	}
	return sent, err
}

// isCongestion includes what macOS answers when a descriptor does not fit in
// the socket's buffer.
func isCongestion(err error) bool {
	return errors.Is(err, syscall.ETOOMANYREFS) || errors.Is(err, syscall.EMSGSIZE) || errors.Is(err, syscall.ENOBUFS)
}

// reap waits for a child of this process.
func reap(pid int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status
		}
	}
}

func describe(status syscall.WaitStatus) string {
	if status.Signaled() {
		return "signal: " + status.Signal().String()
	}
	return fmt.Sprintf("exit status %d", status.ExitStatus())
}

// closeFD closes a descriptor that holds no unwritten data.
func closeFD(fd int) { _ = syscall.Close(fd) }
