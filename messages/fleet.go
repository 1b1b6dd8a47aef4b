package messages

import (
	"bot/assembly"
	"bot/internal/fleet"
	"bot/internal/record"
)

// Dispatch asks the dispatcher to have a worker make a child run, and is answered
// with that run's Done. One that has no End left nothing in Dir.
type Dispatch struct {
	Ticket      Ticket
	Item        fleet.Item
	Dir, Parent string
	Flow        *assembly.Flow
	Start       *record.RunStart // as a local child would have it
}

// Spent tells the treasurer of what was used on another machine.
type Spent struct{ Usage record.Usage }

// Charge has the journal add what was used on another machine to a run's total.
type Charge struct {
	Run   string
	Usage record.Usage
}

// Assign gives a worker's foreman an item. Ran does not block.
type Assign struct {
	Item fleet.Item
	Ran  func(fleet.Ran)
}

// Dismiss ends a foreman whose items have all ended.
type Dismiss struct{}

// Forgive has a worker's governor try again the providers that it had given up.
type Forgive struct{}
