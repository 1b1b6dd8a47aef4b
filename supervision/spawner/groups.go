package spawner

import (
	"errors"
	"sync"
	"syscall"
	"time"
)

const (
	// Grace is the time between SIGTERM and SIGKILL.
	Grace = 250 * time.Millisecond

	// A group's last member is not always the spawner's to reap, so groups
	// without a leader are also polled, far faster than pids can wrap around.
	dyingPoll     = 10 * time.Millisecond
	lingeringPoll = 100 * time.Millisecond

	// maxKills bounds the wait for what SIGKILL does not end. It is a count, so
	// that time spent suspended is not held against a group.
	maxKills = 500
)

// job is one process group and the session that it leads, from before its fork
// until both are empty.
type job struct {
	id     uint32 // the client's name for it; zero for a stray group
	slot   int    // in the evidence
	pid    int    // of the leader, and so of the group; zero until forked
	status syscall.WaitStatus

	piped     bool // the client talks to it, and so waits for its start
	stopAsked bool
	killAt    time.Time
	kills     int
	restAsked bool // the session's other groups have had SIGTERM

	// reapedEarly holds the unknown children reaped during this job's fork,
	// since one of them may be its own.
	reapedEarly map[int]syscall.WaitStatus
}

type jobSet map[*job]struct{}

// groups tracks every group that may be alive. Children are reaped only under
// its lock, and an empty group is forgotten before the lock is released, so an
// id that is signalled has not been reused.
type groups struct {
	mu       sync.Mutex
	evidence evidence
	byID     map[uint32]*job
	byPID    map[int]*job

	forking    jobSet
	leaderless jobSet
	dying      jobSet

	// killAllAt, once set, is the latest that any group gets SIGKILL.
	killAllAt time.Time
	replies   []byte

	forked, watched, reaped wakeup
}

// wakeup tells one goroutine to look again.
type wakeup chan struct{}

func (w wakeup) post() {
	select {
	case w <- struct{}{}:
	default:
	}
}

func newGroups() *groups {
	return &groups{
		evidence: evidence{fd: NoFD},
		byID:     map[uint32]*job{}, byPID: map[int]*job{},
		forking: jobSet{}, leaderless: jobSet{}, dying: jobSet{},
		forked: make(wakeup, 1), watched: make(wakeup, 1), reaped: make(wakeup, 1),
	}
}

// unlock sends, in one write, the replies that gathered under the lock.
func (g *groups) unlock() {
	send(g.replies)
	g.replies = g.replies[:0]
	g.mu.Unlock()
}

func (g *groups) reply(j *job, event Event, err error) {
	if j.id != 0 {
		errno, _ := errors.AsType[syscall.Errno](err)
		g.replies = Reply{j.id, event, j.status, errno}.appendTo(g.replies)
	}
}

// admit records a job that is about to fork, or refuses it and returns nil.
func (g *groups) admit(id uint32, piped bool, evidenceDir string) *job {
	g.mu.Lock()
	defer g.unlock()
	slot, err := g.evidence.reserve(evidenceDir)
	j := &job{id: id, slot: slot, piped: piped}
	if err != nil {
		g.reply(j, NotRecorded, err)
		return nil
	}
	g.byID[id], g.forking[j] = j, struct{}{}
	return j
}

func (g *groups) started(j *job, pid int, err error) {
	g.mu.Lock()
	defer g.unlock()
	delete(g.forking, j)
	if err != nil {
		g.forget(j, NotStarted, err)
		return
	}
	if stale := g.byPID[pid]; stale != nil {
		g.forget(stale, Gone, nil)
	}
	j.pid, g.byPID[pid] = pid, j
	g.evidence.name(j.slot, pid)
	g.forked.post()
	if j.piped {
		g.reply(j, Started, nil)
	}
	if status, ok := j.reapedEarly[pid]; ok && g.leaderExited(j, status) {
		return
	}
	if j.stopAsked || !g.killAllAt.IsZero() {
		g.terminate(j)
	}
}

func (g *groups) forget(j *job, event Event, err error) {
	delete(g.byID, j.id)
	delete(g.byPID, j.pid)
	delete(g.leaderless, j)
	delete(g.dying, j)
	if j.id != 0 && event != Unkillable {
		g.evidence.release(j.slot)
	}
	g.reply(j, event, err)
}

// reap collects every child, orphans included, for as long as the process lives.
func (g *groups) reap() {
	for range g.forked {
		for more := true; more; {
			awaitExit()
			g.mu.Lock()
			more = g.collect()
			g.unlock()
			g.reaped.post()
		}
	}
}

// collect reaps the children that have ended and reports whether any remain.
func (g *groups) collect() bool {
	orphans := false
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			if orphans {
				g.forgetEmpty(g.dying)
			}
			return !errors.Is(err, syscall.ECHILD)
		}
		if j := g.byPID[pid]; j != nil && !g.leaderless.has(j) {
			g.leaderExited(j, status)
			continue
		}
		orphans = true
		for j := range g.forking {
			if j.reapedEarly == nil {
				j.reapedEarly = map[int]syscall.WaitStatus{}
			}
			j.reapedEarly[pid] = status
		}
	}
}

func (s jobSet) has(j *job) bool {
	_, ok := s[j]
	return ok
}

// leaderExited reports whether the whole group went with its leader.
func (g *groups) leaderExited(j *job, status syscall.WaitStatus) bool {
	j.status = status
	if j.isEmpty() {
		g.forget(j, Gone, nil)
		return true
	}
	g.leaderless[j] = struct{}{}
	g.reply(j, Exited, nil)
	if len(g.leaderless) == 1 {
		g.watched.post()
	}
	return false
}

func (g *groups) forgetEmpty(among jobSet) {
	for j := range among {
		if g.leaderless.has(j) && j.isEmpty() {
			g.forget(j, Gone, nil)
		}
	}
}

// isEmpty is for a job whose leader has been reaped.
func (j *job) isEmpty() bool {
	return !GroupExists(j.pid) && (j.id == 0 || !sessionExists(j.pid))
}

// GroupExists reports whether a process group has a member, if only a zombie.
func GroupExists(id int) bool { return !errors.Is(syscall.Kill(-id, 0), syscall.ESRCH) }
