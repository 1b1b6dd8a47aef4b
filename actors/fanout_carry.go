package actors

import (
	"slices"

	"bot/internal/record"
	"bot/internal/resume"
	"bot/messages"
)

// carriers is how many items are copied at once, whatever the FANOUT's width.
const carriers = 8

// carry takes over every item that a donor finished, and only then lets the rest
// run. So a run that has started an item needs nothing more from its donor.
func (f *fanout) carry() {
	if ending, cancelled := f.Cancelled(); cancelled {
		f.stop(ending)
	}
	for ; f.stopped == nil && f.copying < carriers && f.offered < len(f.ledger.items); f.offered++ {
		i, entry := f.offered, &f.ledger.items[f.offered]
		offers := slices.DeleteFunc(slices.Clone(f.offers[entry.ID]), func(offer resume.Item) bool { return offer.RequestSHA256 != entry.SHA256 })
		if len(offers) == 0 {
			continue
		}
		f.copying++
		carrier := &itemCarrier{member: member{frame: f.frame}, offers: offers, to: f.path(f.at.ChildDir(i + 1)), subflow: f.subflow}
		f.Spawn(carrier, func(done messages.Done) { f.itemCarried(i, done) })
	}
	if f.copying > 0 {
		return
	}
	if f.stopped == nil {
		f.offers = nil
	}
	f.fill()
}

func (f *fanout) itemCarried(i int, done messages.Done) {
	f.copying--
	switch from := done.Carried; {
	case !done.OK():
		f.stop(done.Ending)
	case from.From != "":
		f.ledger.carry(i, done)
		event := &record.ItemDone{At: f.at, Item: f.ledger.items[i].ID, Call: i + 1, Outcome: done.Outcome, CarriedFrom: from.From, AssemblyHash: from.AssemblyHash}
		f.note(append([]record.Event{event}, f.rows(false)...)...)
	}
	f.carry()
}
