package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"bot/internal/record"
)

const (
	// MaxLosses is how many workers may be lost while they hold one item.
	MaxLosses = 4
	// present is how long a worker counts as there after it was last heard.
	present = 4 * Beat
)

// Roster is a coordinator's knowledge of its workers, and the rules that rest on
// it. Its zero value knows none.
type Roster struct {
	shifts map[string]*attendance
	Spent  record.Usage // by all of them, on lost work too
}

type attendance struct {
	CheckIn
	heard time.Time
	left  bool
}

// Account takes a shift's total, and returns how much of it is news.
func (r *Roster) Account(shift Shift) (news record.Usage) {
	a := r.shifts[shift.ID]
	if a == nil {
		if r.shifts == nil {
			r.shifts = map[string]*attendance{}
		}
		a = new(attendance)
		r.shifts[shift.ID] = a
	}
	if shift.Spent.Total > a.Spent.Total || shift.Spent.Cost() > a.Spent.Cost() {
		news, a.Spent = shift.Spent.Minus(a.Spent), shift.Spent
		r.Spent = r.Spent.Plus(news)
	}
	return news
}

// Attend notes a check-in, after Account.
func (r *Roster) Attend(c CheckIn, now time.Time) {
	a := r.shifts[c.ID]
	a.Worker, a.Holding, a.Slow, a.Refusal, a.heard = c.Worker, c.Holding, c.Slow, c.Refusal, now
}

// Leave notes a farewell, after Account.
func (r *Roster) Leave(shift Shift) { r.shifts[shift.ID].left = true }

// Muster is who is there at one moment.
type Muster struct {
	Serving int    // workers that have joined and not left
	Holding int    // items in their hands
	Refusal string // one worker's reason for taking none
}

// Muster counts the workers that are present.
func (r *Roster) Muster(now time.Time) (m Muster) {
	for _, id := range slices.Sorted(maps.Keys(r.shifts)) {
		a := r.shifts[id]
		if now.Sub(a.heard) > present {
			continue
		}
		if a.Refusal != "" {
			m.Refusal = cmp.Or(m.Refusal, a.Worker+" cannot serve it: "+a.Refusal)
		}
		if !a.left && (a.Refusal == "" || a.Holding > 0) {
			m.Serving++
			m.Holding += a.Holding
		}
	}
	return m
}

// Unaccounted reports that some worker may yet send a result.
func (r *Roster) Unaccounted() bool {
	for _, a := range r.shifts {
		if !a.left && (a.Refusal == "" || a.Holding > 0) {
			return true
		}
	}
	return false
}

// Losses is the history of one item's leases.
type Losses struct {
	Count    int
	delivery uint64 // that was last let go
}

// Judge answers a claim to an item that is not settled. With Drop, the item has
// cost too many workers. uptime is that of the coordinator's own link.
func (r *Roster) Judge(c Claim, losses *Losses, now time.Time, uptime time.Duration) Verdict {
	switch {
	case c.Delivery == losses.delivery:
		return Go // the answer was lost
	case uptime < present || r.isHeld(c.Key, now):
		return Later // a lease also runs out when the broker is away
	case losses.Count > 0 && !c.Alone:
		// Items that merely shared a worker with a deadly one must not share its fate.
		return Alone
	}
	if losses.Count++; losses.Count >= MaxLosses {
		return Drop
	}
	losses.delivery = c.Delivery
	return Go
}

func (r *Roster) isHeld(key string, now time.Time) bool {
	for _, a := range r.shifts {
		if !a.left && now.Sub(a.heard) <= present && slices.Contains(a.Slow, key) {
			return true
		}
	}
	return false
}
