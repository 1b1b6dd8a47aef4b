package actors

import (
	"slices"

	"bot/internal/record"
)

// book is the journal's knowledge of one open record.
type book struct {
	parent    *book
	seq       int64
	usage     record.Usage
	calling   []string // stages whose model call has no turn yet
	totalDue  int64    // the seq of the next event to carry the root's running total
	signalled bool
}

// account keeps the usage up with an event.
func (b *book) account(event record.Event) {
	switch e := event.(type) {
	case *record.ProviderStart:
		b.calling = append(b.calling, e.Stage)
	case *record.Turn:
		b.usage = b.usage.Plus(e.Usage)
		if i := slices.Index(b.calling, e.Stage); i >= 0 {
			b.calling = slices.Delete(b.calling, i, i+1)
		}
	case *record.Unreconciled, *record.FleetLoss:
		b.usage.Partial = true
	case *record.RunEnd:
		b.usage.Partial = b.usage.Partial || len(b.calling) > 0
	}
}

// soFar gives the running total now and then, and right after a FANOUT's plan,
// which may be too long a line to look behind.
func (b *book) soFar(event record.Event) *record.Usage {
	if _, plan := event.(*record.FanoutStart); plan {
		b.totalDue = b.seq + 1
	} else if b.parent == nil && b.seq == b.totalDue {
		b.totalDue += record.SoFarEvery
		return new(b.usage)
	}
	return nil
}
