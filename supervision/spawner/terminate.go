package spawner

import (
	"syscall"
	"time"
)

func (g *groups) stop(id uint32) {
	g.mu.Lock()
	defer g.unlock()
	if j := g.byID[id]; j != nil {
		if j.stopAsked = true; j.pid != 0 {
			g.terminate(j)
		}
	}
}

// terminate asks a group to end, once, and leaves the rest to watch.
func (g *groups) terminate(j *job) {
	now := time.Now()
	if !g.dying.has(j) {
		g.dying[j], j.killAt = struct{}{}, now.Add(Grace)
		if !g.overdue(j, now) {
			j.askToEnd()
		}
		if len(g.dying) == 1 {
			g.watched.post()
		}
	}
	if g.overdue(j, now) {
		j.signal(syscall.SIGKILL)
	}
}

func (g *groups) overdue(j *job, now time.Time) bool {
	return !now.Before(j.killAt) || !g.killAllAt.IsZero() && !now.Before(g.killAllAt)
}

func (j *job) askToEnd() {
	j.signal(syscall.SIGTERM)
	j.signal(syscall.SIGCONT) // a stopped process cannot act on SIGTERM
}

// signal ignores failure: an empty group is normal, and a forbidden one ends
// up reported as Unkillable.
func (j *job) signal(sig syscall.Signal) { _ = syscall.Kill(-j.pid, sig) }

// watch polls for as long as some group is dying or has lost its leader.
func (g *groups) watch() {
	var next <-chan time.Time
	for {
		select {
		case <-g.watched:
		case <-next:
		}
		next = g.poll()
	}
}

func (g *groups) poll() <-chan time.Time {
	g.mu.Lock()
	defer g.unlock()
	g.forgetEmpty(g.leaderless)
	now := time.Now()
	g.terminateRest(now)
	for j := range g.dying {
		if g.overdue(j, now) {
			j.signal(syscall.SIGKILL)
			if j.kills++; j.kills > maxKills {
				g.forget(j, Unkillable, nil)
			}
		}
	}
	switch {
	case len(g.dying) > 0:
		return time.After(dyingPoll)
	case len(g.leaderless) > 0:
		return time.After(lingeringPoll)
	}
	return nil
}

// terminateRest reaches the other groups in dying jobs' sessions, such as
// timeout(1) and a shell's job control make. Finding them is slow, so it waits
// until a job's own group is empty, and looks once for all jobs.
func (g *groups) terminateRest(now time.Time) {
	var bySession map[int][]int
	for j := range g.dying {
		overdue := g.overdue(j, now)
		if j.id == 0 || j.restAsked && !overdue || GroupExists(j.pid) {
			continue
		}
		if bySession == nil {
			bySession = groupsBySession()
		}
		j.restAsked = true
		for _, id := range bySession[j.pid] {
			if rest := (job{pid: id}); overdue {
				rest.signal(syscall.SIGKILL)
			} else {
				rest.askToEnd()
			}
		}
	}
}

func (g *groups) hurry() {
	g.mu.Lock()
	defer g.unlock()
	g.killAllAt = time.Now()
	g.terminateAll()
}

// terminateAll also takes in the groups of orphans that left their own. A fork
// under way may be mistaken for one, which started puts right.
func (g *groups) terminateAll() {
	for _, j := range g.byPID {
		g.terminate(j)
	}
	for _, id := range childGroups() {
		if g.byPID[id] == nil {
			stray := &job{pid: id}
			g.byPID[id], g.leaderless[stray] = stray, struct{}{}
			g.terminate(stray)
		}
	}
}

// shutDown ends everything beneath the spawner and reports whether it could.
// Each death may hand the spawner more orphans, so it goes round by round.
func (g *groups) shutDown() bool {
	g.mu.Lock()
	defer g.unlock()
	if g.killAllAt.IsZero() {
		g.killAllAt = time.Now().Add(Grace)
	}
	for range maxKills {
		if g.allGone() {
			return true
		}
		g.terminateAll()
		for round := time.Now().Add(dyingPoll); time.Now().Before(round) && !g.allGone(); {
			g.unlock()
			select {
			case <-g.reaped:
			case <-time.After(time.Until(round)):
			}
			g.mu.Lock()
		}
	}
	return false
}

func (g *groups) allGone() bool {
	if g.collect() {
		return false
	}
	g.forgetEmpty(g.leaderless)
	return len(g.byPID) == 0
}
