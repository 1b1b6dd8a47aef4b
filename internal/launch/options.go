package launch

import (
	"math"
	"time"

	"golang.org/x/sys/unix"

	"bot/actors"
	"bot/internal/budget"
	"bot/internal/fleet"
)

// The values of Options.Sandbox and Options.Worktree. "" is not given.
const (
	SandboxOn      = "on"
	SandboxOffline = "offline"
	SandboxOff     = "off"

	TreePerRun  = "run"
	TreePerItem = "item"
)

// Options are the operator's choices for a run. A zero is no bound.
type Options struct {
	IDFile, Script, Correlation string

	Budget                          budget.Limits
	Fanout                          actors.FanoutRules
	MaxRequests, MaxGates, MaxStall int

	Sandbox    string
	AllowWrite []string
	Worktree   string
	Fleet      fleet.Access // with no address, every item runs here
	FleetWait  time.Duration
}

func (o Options) trial() bool   { return o.Fanout.TryItems > 0 }
func (o Options) inFleet() bool { return o.Fleet.Address != nil }

// places shares out the descriptor limit, so that a wide run slows down rather
// than fails. A request or a process can hold two descriptors, and an outside agent five.
func (o Options) places() actors.Places {
	const reserved = 48 // for file work, the journal and the runtime
	limit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // the smallest usual limit stands in
	share := max((int(min(limit.Cur, math.MaxInt32))-reserved)/4, 1)
	places := actors.Places{Requests: share, Processes: share, Agents: share / 3, Gates: o.MaxGates}
	if o.MaxRequests > 0 {
		places.Requests = min(share, o.MaxRequests)
	}
	return places
}
