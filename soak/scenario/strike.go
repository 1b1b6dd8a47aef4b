package scenario

import (
	"net/http"
	"slices"
	"syscall"
	"time"

	"bot/soak/model"
)

// Strike is the signals that a run gets, counted from its Nth beat of a Moment.
// A run that never comes to that moment gets none.
type Strike struct {
	Moment Moment
	Nth    int
	Blows  []Blow

	// Held keeps the run at that moment, so that only the signals can end it. A
	// process is held by running Linger, and a backoff by answering Refusal.
	Held    bool
	Linger  string
	Refusal model.Failure
}

// Blow is a signal, some time after the one before.
type Blow struct {
	After  time.Duration
	Signal syscall.Signal
}

func (g *generator) strike() *Strike {
	s := &Strike{Moment: pick(g, StartUp, ModelCall, ModelCall, Backoff, Sealing, Sealing, Teardown), Nth: 1}
	if len(g.moments) > 0 && g.percent(45) {
		s.Moment = pick(g, g.moments...)
	}
	signals := g.signals()
	for _, signal := range signals {
		s.Blows = append(s.Blows, Blow{g.upTo(40 * time.Millisecond), signal})
	}
	first := &s.Blows[0]
	first.After = g.upTo(10 * time.Millisecond)
	ends := !slices.Equal(signals, []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT})
	if !ends && g.percent(1) {
		s.Blows[1].After = 11 * time.Second // past the age at which a lock looks stale
	}
	switch s.Moment {
	case StartUp:
		first.After = 4*time.Millisecond + g.upTo(80*time.Millisecond)
	case Deadline:
		first.After = g.nearlyASecond()
	case ModelCall:
		s.Nth, s.Held = g.between(1, 2*g.stages), ends && g.percent(50)
	case Backoff:
		s.Nth, s.Held = g.between(1, 2*g.stages), ends
		s.Refusal = pick(g, model.Failure{Status: http.StatusTooManyRequests, RetryAfter: "20"}, model.Failure{Status: http.StatusBadGateway}, model.Failure{Cut: true})
		first.After += 3 * time.Millisecond
	case Sealing:
		s.Nth = g.between(1, g.stages)
	case Teardown:
	default:
		if s.Held = ends && g.percent(60); s.Held {
			s.Linger = pick(g, "sleep 90", "sleep 90", "sleep 90 & sleep 90", "trap 'exit 0' TERM; sleep 90 & wait", "trap '' TERM; sleep 90")
		}
	}
	return s
}

func (g *generator) signals() []syscall.Signal {
	handled := func() syscall.Signal { return pick(g, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP) }
	switch roll := g.IntN(100); {
	case roll < 50:
		return []syscall.Signal{handled()}
	case roll < 62:
		return []syscall.Signal{handled(), handled()}
	case roll < 85:
		return []syscall.Signal{syscall.SIGKILL}
	case roll < 90:
		return []syscall.Signal{handled(), syscall.SIGKILL}
	case roll < 95:
		return []syscall.Signal{syscall.SIGSTOP, handled(), syscall.SIGCONT}
	}
	return []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT}
}
