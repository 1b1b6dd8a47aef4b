package actors

import (
	"cmp"
	"container/list"
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	"bot/internal/record"
	"bot/internal/throttle"
	"bot/messages"
	"bot/providers"
	"bot/supervision"
)

// fallbackPatience is how long a session with another model to go to waits for a
// provider that serves no one.
const fallbackPatience = 10 * time.Second

// governor admits model requests and processes, run-wide. These are leaves, so
// no depth of nesting can deadlock on them. Outside agents are not: see hasRoom.
type governor struct {
	supervision.Life
	requests, processes, gates, agents quota
	shared                             bool // by a worker's jobs, so that no one job drains it

	drained *messages.Ending
	lanes   map[laneKey]*lane
	places  map[messages.Ticket]*place
}

// quota counts the places still free.
type quota struct{ free int }

type laneKey struct {
	provider string
	gates    bool
	agents   bool
	depth    int
}

// lane is the queue for one provider, for processes, for gates, or for the
// outside agents of one depth.
type lane struct {
	quota   *quota
	held    int // places admitted and not given back
	window  throttle.Window
	waiting list.List // of *place
	alarm   *messages.Ticket
	ailing  *messages.Ending // refuses those who can fall back, until a request is served
	lost    *messages.Ending // refuses everyone, for good
}

type place struct {
	messages.Admit
	lane   *lane
	queued *list.Element // nil once admitted
}

func (g *governor) Start() {
	g.lanes = map[laneKey]*lane{{}: {quota: &g.processes}, {gates: true}: {quota: &g.gates}}
	g.places = map[messages.Ticket]*place{}
}

func (g *governor) Handle(message any) {
	switch m := message.(type) {
	case messages.Admit:
		g.enqueue(m)
	case messages.Release:
		g.release(m)
	case messages.Complain:
		g.Answer(m.Ticket, g.judge(m))
	case messages.Drain:
		if !g.shared {
			g.drained = cmp.Or(g.drained, &m.Ending)
		}
	case messages.Forgive:
		maps.DeleteFunc(g.lanes, func(_ laneKey, l *lane) bool { return l.lost != nil })
	}
	for _, lane := range g.lanes {
		g.admit(lane)
	}
}

func (g *governor) enqueue(m messages.Admit) {
	key := laneKey{m.Provider, m.Gates, m.Agent, m.Depth}
	switch {
	case g.lanes[key] != nil:
	case m.Agent:
		g.lanes[key] = &lane{quota: &g.agents}
	default:
		g.lanes[key] = &lane{quota: &g.requests}
	}
	if m.Caller == nil {
		m.Caller = &throttle.Caller{}
	}
	p := &place{Admit: m, lane: g.lanes[key]}
	p.queued = p.lane.waiting.PushBack(p)
	g.places[m.Ticket] = p
}

func (g *governor) admit(l *lane) {
	for l.waiting.Len() > 0 {
		p := placeOf(l.waiting.Front())
		switch {
		case g.drained != nil && p.Provider != "":
			g.refuse(p, messages.Permit{Refusal: g.drained})
		case l.lost != nil:
			g.refuse(p, messages.Permit{Refusal: l.lost, ProviderDown: true})
		case g.isOpen(l):
			l.waiting.Remove(p.queued)
			p.queued = nil
			l.quota.free--
			l.held++
			l.window.Admit(p.Caller, time.Now())
			g.Answer(p.Ticket, messages.Permit{})
		default:
			g.divert(l)
			return
		}
	}
}

// divert sends on to their fallbacks those who wait for an ailing provider.
func (g *governor) divert(l *lane) {
	for next := l.waiting.Front(); l.ailing != nil && next != nil; {
		p := placeOf(next)
		if next = next.Next(); p.CanFallBack {
			g.refuse(p, messages.Permit{Refusal: l.ailing, ProviderDown: true})
		}
	}
}

func placeOf(element *list.Element) *place {
	p, _ := element.Value.(*place)
	return p
}

func (g *governor) refuse(p *place, permit messages.Permit) {
	g.vacate(p.Ticket)
	g.Answer(p.Ticket, permit)
}

// isOpen reports whether a request may go now, and sets an alarm if only time is wanting.
func (g *governor) isOpen(l *lane) bool {
	at, room := l.window.Opens()
	if !room || !g.hasRoom(l) {
		return false
	}
	wait := time.Until(at)
	if wait <= 0 {
		return true
	}
	if l.alarm != nil {
		g.Forget(*l.alarm)
	}
	l.alarm = new(g.Sleep(wait, func(error) { g.admit(l) }))
	return false
}

// hasRoom lets the agents of one depth take half of what the others leave, and
// always one place: an agent keeps its own while it waits for its subflows' agents.
func (g *governor) hasRoom(l *lane) bool {
	if l.quota == &g.agents {
		return l.held < max(l.quota.free, 1)
	}
	return l.quota.free > 0
}

// vacate forgets a place, and returns it if it had been admitted.
func (g *governor) vacate(ticket messages.Ticket) *place {
	p := g.places[ticket]
	delete(g.places, ticket)
	switch {
	case p == nil:
		return nil
	case p.queued != nil:
		p.lane.waiting.Remove(p.queued)
		return nil
	}
	p.lane.quota.free++
	p.lane.held--
	return p
}

func (g *governor) release(m messages.Release) {
	switch p := g.vacate(m.Place); {
	case p == nil:
	case m.Served:
		p.lane.window.Served(p.Caller, time.Now())
		p.lane.ailing = nil
	default:
		p.lane.window.Dropped()
	}
}

func (g *governor) judge(m messages.Complain) messages.Verdict {
	p, failure, now := g.vacate(m.Place), m.Failure, time.Now()
	l, jitter := p.lane, rand.Float64() //nolint:gosec // spreads retries; no secret
	switch failure.Kind {
	case providers.RateLimited:
		if verdict, alone := p.refusedAlone(m, now); alone {
			return verdict
		}
		l.window.Refused(p.Caller, now, failure.RetryAfter, jitter)
	case providers.Transient:
		if !l.window.Failed(p.Caller, now, failure.RetryAfter, jitter) {
			return p.failedAlone(m, now)
		}
	case providers.Quota, providers.Rejected:
		l.window.Dropped()
		return l.giveUp(failure.Message)
	default:
		l.window.Dropped()
		return messages.Verdict{}
	}
	silence := l.window.Silence()
	if silence > min(fallbackPatience, m.Patience) {
		l.ailing = providerFault(failure.Message)
	}
	switch {
	case p.CanFallBack && l.ailing != nil:
		return messages.Verdict{Refusal: l.ailing}
	case failure.RetryAfter > m.Patience:
		return p.tooLate(failure, now)
	case silence > m.Patience:
		return l.giveUp(fmt.Sprintf("%s; %s let no request through in the %s allowed", failure.Message, p.Provider, m.Patience))
	}
	opens, _ := l.window.Opens()
	return messages.Verdict{Shared: true, Wait: opens.Sub(now)}
}

// failedAlone judges a failure that no other session shares. It is the session's
// own to retry, unless the provider asks for too long a wait.
func (p *place) failedAlone(m messages.Complain, now time.Time) messages.Verdict {
	switch wait := m.Failure.RetryAfter; {
	case p.CanFallBack && wait > min(fallbackPatience, m.Patience):
		return messages.Verdict{Refusal: providerFault(m.Failure.Message)}
	case wait > m.Patience:
		return p.tooLate(m.Failure, now)
	}
	return messages.Verdict{}
}

func (p *place) tooLate(failure *providers.Failure, now time.Time) messages.Verdict {
	what := "the quota of %s resets"
	if failure.Kind == providers.Transient {
		what = "%s expects to be back"
	}
	return p.lane.giveUp(fmt.Sprintf("%s; "+what+" at %s, too late to wait for",
		failure.Message, p.Provider, now.Add(failure.RetryAfter).UTC().Format(time.RFC3339)))
}

// refusedAlone judges a request that the provider singles out. It holds up no
// other, and in the end fails only its own stage. A stated wait binds everyone.
func (p *place) refusedAlone(m messages.Complain, now time.Time) (messages.Verdict, bool) {
	if m.Failure.RetryAfter > 0 {
		return messages.Verdict{}, false
	}
	wait, silence, alone := p.lane.window.RefusedAlone(p.Caller, now)
	switch {
	case p.CanFallBack:
		return messages.Verdict{Refusal: providerFault(m.Failure.Message)}, alone
	case silence > m.Patience:
		return messages.Verdict{}, alone
	}
	return messages.Verdict{Alone: true, Wait: wait}, alone
}

func (l *lane) giveUp(reason string) messages.Verdict {
	l.lost = cmp.Or(l.lost, providerFault(reason))
	return messages.Verdict{Refusal: l.lost}
}

func providerFault(reason string) *messages.Ending {
	return new(messages.Broken(record.Fault, reason).ForTheRun())
}
