package spawner

import (
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"bot/supervision/landlock"
)

// spareDescriptors are kept free of discarded pipes, so that children can
// always be started and found.
const spareDescriptors = 16 + 6*maxForkers

type server struct {
	groups *groups

	// turn is held from reading a request until it has taken effect, or, for a
	// start, until the job is known. So requests apply in the order sent.
	turn       sync.Mutex
	discarding atomic.Int64
	reading    atomic.Int64 // the ruleset of Confine
}

type request struct {
	op   Op
	job  uint32
	fd   int
	body []byte

	// Of a Start.
	program Program
	pipes   []int // stdin and stdout, if it was given any
}

func (r *request) closeAll() {
	for _, fd := range append(r.pipes, r.fd) {
		closeFD(fd)
	}
}

// serve returns once the socket has closed and no fork is under way.
func serve(groups *groups) {
	s := &server{groups: groups}
	s.reading.Store(NoFD)
	var workers sync.WaitGroup
	for range forkers() {
		workers.Add(1)
		go func() {
			s.work()
			workers.Done()
			select {} // a pinned thread would exit, and take its children along
		}()
	}
	workers.Wait()
}

func (s *server) work() {
	unblockSignals()
	for {
		j, r, err := s.nextStart()
		if err != nil {
			return
		}
		if j != nil {
			pid, err := s.start(r.program, r.files())
			r.closeAll()
			s.groups.started(j, pid, err)
		}
	}
}

// nextStart serves requests up to the next start. The job is nil if refused.
func (s *server) nextStart() (*job, request, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	given := request{fd: NoFD}
	for {
		r, err := receive()
		if err != nil {
			return nil, r, err
		}
		if given.pipes != nil && given.job != r.job { // its Start could not be sent
			given.closeAll()
			given.pipes = nil
		}
		switch r.op {
		case Stdin, Stdout:
			given.job, given.pipes = r.job, append(given.pipes, r.fd)
		case Start:
			r.program, r.pipes = decodeProgram(string(r.body)), given.pipes
			j := s.groups.admit(r.job, r.pipes != nil, r.program.Evidence)
			if j == nil {
				r.closeAll()
			}
			return j, r, nil
		case Stop:
			s.groups.stop(r.job)
		case Discard:
			s.discard(r.fd)
		case Hurry:
			s.groups.hurry()
		case Confine:
			s.reading.Store(int64(r.fd))
		}
	}
}

// files are a Start's stdin, stdout and stderr.
func (r *request) files() [3]int {
	files := [3]int{0, r.fd, r.fd}
	copy(files[:], r.pipes)
	return files
}

func (s *server) start(p Program, files [3]int) (pid int, err error) {
	if min(files[0], files[1], files[2]) == NoFD { // the kernel drops a descriptor for which there is no room
		return 0, syscall.EMFILE
	}
	if len(p.Writable) == 0 {
		if s.reading.Load() != NoFD {
			// A free thread could next serve a confined start, end with it, and take this child along.
			runtime.LockOSThread()
		}
		return fork(p, files, childAttributes())
	}
	// With no death signal, which the end of the confined thread would send.
	if landlock.Within(landlock.Ruleset(s.reading.Load()), p.Writable, func() {
		unblockSignals()
		pid, err = fork(p, files, &syscall.SysProcAttr{Setsid: true})
	}) != nil {
		return 0, syscall.EIO // a failure of the machinery, not of the program
	}
	return pid, err
}

func fork(p Program, files [3]int, sys *syscall.SysProcAttr) (int, error) {
	attr := &syscall.ProcAttr{
		Dir:   p.Dir,
		Env:   p.Env,
		Files: []uintptr{uintptr(files[0]), uintptr(files[1]), uintptr(files[2])},
		Sys:   sys,
	}
	// A script written a moment ago is busy while some other fork, between its
	// clone and its exec, still has a copy of the writer's descriptor.
	for pause := time.Millisecond; ; pause *= 2 {
		pid, err := syscall.ForkExec(p.Path, p.Args, attr)
		if !errors.Is(err, syscall.ETXTBSY) || pause > Grace {
			return pid, err
		}
		time.Sleep(pause)
	}
}

func (s *server) discard(fd int) {
	var limit syscall.Rlimit
	if fd == NoFD || syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil ||
		uint64(s.discarding.Load())+spareDescriptors > limit.Cur {
		closeFD(fd)
		return
	}
	s.discarding.Add(1)
	go func() {
		pipe := os.NewFile(uintptr(fd), "output")
		_, _ = io.Copy(io.Discard, pipe) // an error ends it as well as end of file does
		_ = pipe.Close()
		s.discarding.Add(-1)
	}()
}

// receive reads exactly one request, so a descriptor is never taken for
// another's and few are open at once.
func receive() (r request, err error) {
	r.fd = NoFD
	var header [headerSize]byte
	if err := r.fill(header[:]); err != nil {
		return r, err
	}
	r.op, r.job, r.body = Op(word(header[:], 0)), word(header[:], 1), make([]byte, word(header[:], 2))
	return r, r.fill(r.body)
}

func (r *request) fill(b []byte) error {
	var control [32]byte
	for len(b) > 0 {
		n, controlLen, _, _, err := syscall.Recvmsg(socketFD, b, control[:], receiveFlags)
		switch {
		case errors.Is(err, syscall.EINTR):
			continue
		case err != nil:
			return err
		case n == 0:
			return io.EOF
		}
		b = b[n:]
		if messages, _ := syscall.ParseSocketControlMessage(control[:controlLen]); len(messages) > 0 {
			if fds, _ := syscall.ParseUnixRights(&messages[0]); len(fds) > 0 {
				r.fd = fds[0]
				received(r.fd)
			}
		}
	}
	return nil
}

// send drops what it cannot write: the client has died, which receive notices.
func send(b []byte) {
	for len(b) > 0 {
		n, err := syscall.Write(socketFD, b)
		if err == nil {
			b = b[n:]
		} else if !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}
