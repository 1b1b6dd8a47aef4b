// Package throttle decides when a provider may be sent another request. It
// reads no clock and starts nothing: time and chance are arguments.
package throttle

import "time"

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// After a refusal the narrowed width is held for a few times the wait that
	// it cost, so that probing for more takes a small share of the run.
	holdFactor = 4
	maxHold    = 8 * time.Second
	// A request refused this often while others were served is itself the cause.
	maxPassedOver = 3
)

// Window is one provider's state. The zero value is wide open.
type Window struct {
	inFlight int
	width    int // 0 is unbounded

	closedUntil time.Time // by a refusal
	holdUntil   time.Time
	outage      bool
	nextProbe   time.Time

	round    int       // counts closings; requests of earlier rounds do not lengthen the wait
	strikes  int       // closings since a request was last served
	troubled time.Time // the first failure since then
	suspect  *Caller   // the one caller that has failed since then
	served   uint64
}

// Caller is one session's history with a provider, since it was last served.
type Caller struct {
	round      int
	failed     bool
	servedThen uint64
	singledOut bool // others were served between its failures

	passedOver    int       // its refusals that came after another's answer
	servedRefused uint64    // the provider's count at the last of those
	passedAt      time.Time // and the time
	alone         int       // refusals that it has waited out by itself
}

// Opens says when the next request may go. It is false while the window is full.
func (w *Window) Opens() (time.Time, bool) {
	at := w.closedUntil
	if w.outage && w.nextProbe.After(at) {
		at = w.nextProbe
	}
	return at, w.width == 0 || w.inFlight < w.width
}

// Admit counts a request as sent.
func (w *Window) Admit(c *Caller, now time.Time) {
	w.inFlight++
	c.round = w.round
	if w.outage {
		w.nextProbe = now.Add(w.backoff())
	}
}

// Dropped counts a request that says nothing about the provider.
func (w *Window) Dropped() { w.inFlight-- }

// Served counts an answer. It ends any outage, and widens a window that was full.
func (w *Window) Served(c *Caller, now time.Time) {
	if w.width > 0 && w.inFlight >= w.width && now.After(w.holdUntil) {
		w.width++
	}
	w.inFlight--
	w.served++
	w.outage, w.strikes, w.troubled, w.suspect = false, 0, time.Time{}, nil
	*c = Caller{}
}

// Refused counts a rate limit or overload: it closes the window for everyone,
// and narrows it to what the provider has accepted. jitter is in [0, 1).
func (w *Window) Refused(c *Caller, now time.Time, retryAfter time.Duration, jitter float64) {
	w.strike(c, now)
	wait := retryAfter
	if wait <= 0 {
		wait = w.backoff()
	}
	wait += time.Duration(jitter * float64(min(wait/5, time.Second)))
	if until := now.Add(wait); until.After(w.closedUntil) {
		w.closedUntil = until
	}
	w.width, w.holdUntil = max(w.inFlight, 1), time.Time{}
	if w.inFlight > 0 { // otherwise the refusal was not about concurrency
		w.holdUntil = w.closedUntil.Add(min(holdFactor*wait, maxHold))
	}
}

// RefusedAlone comes before Refused, and takes its place if the caller keeps being
// refused while others are served. That caller then waits by itself, and silence
// is how long no one will have been served by then.
func (w *Window) RefusedAlone(c *Caller, now time.Time) (wait, silence time.Duration, alone bool) {
	if c.servedRefused != w.served {
		c.passedOver, c.servedRefused, c.passedAt = c.passedOver+1, w.served, now
	}
	if c.passedOver <= maxPassedOver {
		return 0, 0, false
	}
	w.inFlight--
	c.alone++
	wait = backoff(c.alone)
	return wait, now.Add(wait).Sub(c.passedAt), true
}

// Failed counts a server or connection error, and reports whether it is part of
// an outage: failures of two callers with nothing served in between. During one,
// requests go singly, at lengthening intervals.
func (w *Window) Failed(c *Caller, now time.Time, retryAfter time.Duration, jitter float64) bool {
	c.singledOut = c.singledOut || c.failed && c.servedThen != w.served
	c.failed, c.servedThen = true, w.served
	switch {
	case w.outage || c.singledOut:
	case w.suspect == nil:
		w.suspect = c
	case w.suspect != c:
		w.outage = true
	}
	if !w.outage {
		w.inFlight--
		return false
	}
	w.strike(c, now)
	wait := max(w.backoff(), retryAfter)
	w.nextProbe = now.Add(wait + time.Duration(jitter*float64(wait/5)))
	return true
}

// Silence is how long the provider will have served no one when it next opens.
func (w *Window) Silence() time.Duration {
	at, _ := w.Opens()
	return at.Sub(w.troubled)
}

func (w *Window) strike(c *Caller, now time.Time) {
	w.inFlight--
	if w.troubled.IsZero() {
		w.troubled = now
	}
	if c.round == w.round {
		w.round++
		w.strikes++
	}
}

func (w *Window) backoff() time.Duration { return backoff(w.strikes) }

func backoff(strikes int) time.Duration {
	return min(firstBackoff<<min(max(strikes-1, 0), 10), maxBackoff)
}
