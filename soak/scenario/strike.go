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

// Blow is a signal or a command, some time after the one before.
type Blow struct {
	After   time.Duration
	Signal  syscall.Signal // with a Command, the one that it stands for, if any
	Command string         // of `bot run`, which is given the run's name
}

// Ends reports whether a signal tells a run to end.
func Ends(signal syscall.Signal) bool {
	return signal != 0 && signal != syscall.SIGSTOP && signal != syscall.SIGCONT
}

func (g *generator) strike() *Strike {
	s := &Strike{Moment: pick(g, StartUp, ModelCall, ModelCall, Backoff, Sealing, Sealing, Teardown), Nth: 1}
	if len(g.moments) > 0 && g.percent(45) {
		s.Moment = pick(g, g.moments...)
	}
	s.Blows = g.blows()
	for i := range s.Blows {
		s.Blows[i].After = g.upTo(40 * time.Millisecond)
		if i > 0 && Ends(s.Blows[i-1].Signal) && g.percent(60) {
			s.Blows[i].After += 100 * time.Millisecond // or it is taken for an echo of the one before
		}
	}
	first := &s.Blows[0]
	first.After = g.upTo(10 * time.Millisecond)
	ends := slices.ContainsFunc(s.Blows, func(b Blow) bool { return Ends(b.Signal) })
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

// A volley is one pattern of blows, which draws its own signals.
type volley struct {
	weight int
	blows  func(handled func() Blow) []Blow
}

var (
	kill, suspend, wake = Blow{Signal: syscall.SIGKILL}, Blow{Signal: syscall.SIGSTOP}, Blow{Signal: syscall.SIGCONT}

	volleys = []volley{
		{50, func(handled func() Blow) []Blow { return []Blow{handled()} }},
		{12, func(handled func() Blow) []Blow { return []Blow{handled(), handled()} }},
		{25, func(func() Blow) []Blow { return []Blow{kill} }},
		{5, func(handled func() Blow) []Blow { return []Blow{handled(), kill} }},
		{5, func(handled func() Blow) []Blow { return []Blow{suspend, handled(), wake} }},
		{5, func(func() Blow) []Blow { return []Blow{suspend, wake} }},
	}
)

func (g *generator) blows() []Blow {
	for {
		if v := pick(g, volleys...); g.IntN(100) < v.weight {
			return v.blows(func() Blow { return Blow{Signal: pick(g, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)} })
		}
	}
}
