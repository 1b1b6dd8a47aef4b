package messages

import (
	"time"

	"bot/internal/throttle"
	"bot/providers"
)

// Admit asks the governor for a place, and is answered with a Permit. The
// ticket names the place until Release.
type Admit struct {
	Ticket Ticket
	// Provider is the provider of a model request; "" asks to start a process.
	Provider string
	// Gates asks instead for a turn at running a stage's gates.
	Gates bool
	// Agent asks instead to keep an outside agent alive, in a run that is Depth
	// calls from the root.
	Agent bool
	Depth int
	// Caller is the session's history with the provider. Only the governor looks inside.
	Caller *throttle.Caller
	// CanFallBack has the sender refused sooner by a provider that serves no one.
	CanFallBack bool
}

// Release gives a place back, or withdraws the request for one.
type Release struct {
	Place  Ticket
	Served bool // the provider answered
}

// Complain gives back the place of a failed request, and is answered with a Verdict.
type Complain struct {
	Ticket  Ticket
	Place   Ticket
	Failure *providers.Failure
	// Patience is how long the sender would wait for a provider that serves no one.
	Patience time.Duration
}

// Verdict says whose trouble a failed request was.
type Verdict struct {
	// Shared trouble is waited out at admission, for at least Wait, and spends no retry.
	Shared bool
	// Alone is a rate limit on this request only, which the session waits out itself.
	Alone bool
	Wait  time.Duration
	// Refusal is set when the run cannot go on with this provider.
	Refusal *Ending
}
