package messages

import "bot/internal/record"

// Purpose is what the sender of an Append wants to start.
type Purpose uint8

const (
	// Nothing: the sender only waits for the write.
	Nothing Purpose = iota
	// Finishing is a gate, a hook or an agent's last call: it completes work already paid for.
	Finishing
	// Spending is an item, a stage, a model call, or a tool that leads to one.
	Spending
)

// Append adds events to the record in the run directory Run. The journal owns
// the events from then on. With a Ticket, it answers Permit after the write.
type Append struct {
	Run    string
	Parent string // with a child's run_start: the directory of the run that called it
	Facts  []record.Event
	// Start announces what the sender wants to start, and is written only if
	// that is permitted.
	Start   record.Event
	Purpose Purpose
	Ticket  Ticket
}

// Permit is the answer of the journal, or of the governor.
type Permit struct {
	// Refusal is the ending to take instead of starting; nil means go ahead.
	Refusal *Ending
	// Announced says that Start was written. With a Refusal, a halt came during the write.
	Announced bool
	// ProviderDown says that the governor's Refusal is of one provider only.
	ProviderDown bool
	// End is a run_end as it was written.
	End *record.RunEnd
}

// Halt makes the journal refuse every permit. A signal is recorded.
type Halt struct{ Ending Ending }

// Drain makes the journal and the governor refuse Spending, and lets the rest finish.
type Drain struct{ Ending Ending }
