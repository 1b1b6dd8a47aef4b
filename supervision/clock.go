package supervision

import (
	"time"

	"bot/messages"
)

// A clock is charged a slice at a time and never more than the slice, so time
// that the process spends suspended costs it one slice at most.
const slice = time.Second

// Clock is a time allowance that is spent only while it runs.
type Clock struct {
	life    *Life
	left    time.Duration
	expired func()
	since   time.Time // zero while stopped
	alarm   messages.Ticket
}

// NewClock returns a stopped clock that calls expired when limit is spent.
func (l *Life) NewClock(limit time.Duration, expired func()) *Clock {
	return &Clock{life: l, left: limit, expired: expired}
}

// Run starts the clock, if it is stopped.
func (c *Clock) Run() {
	if !c.since.IsZero() {
		return
	}
	c.since = time.Now()
	c.alarm = c.life.Sleep(min(c.left, slice), func(interrupted error) {
		c.Stop()
		switch {
		case interrupted != nil:
		case c.left <= 0:
			c.expired()
		default:
			c.Run()
		}
	})
}

// Stop stops the clock, if it runs.
func (c *Clock) Stop() {
	if c.since.IsZero() {
		return
	}
	c.life.Forget(c.alarm)
	c.left -= min(time.Since(c.since), slice)
	c.since = time.Time{}
}

// Left is the allowance that remained when the clock last stopped.
func (c *Clock) Left() time.Duration { return c.left }
