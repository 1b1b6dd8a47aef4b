package inspect

import (
	"bot/internal/home"
	"bot/internal/record"
)

// State is how a run stands.
type State string

// The states. Those after Incomplete are of records that cannot be read.
const (
	Ended      State = "ended"
	Running    State = "running"
	Crashed    State = "crashed"    // no ending, and a lock that nobody holds
	Incomplete State = "incomplete" // no ending and no lock
	Invalid    State = "invalid"
	NoRecord   State = "no-record"
	BadRecord  State = "bad-record" // what is there is no record at all
	BadVersion State = "bad-version"
	Unreadable State = "unreadable"
)

// StateNames lists every State.
func StateNames() []string {
	return spell(Ended, Running, Crashed, Incomplete, Invalid, NoRecord, BadRecord, BadVersion, Unreadable)
}

// CauseNames lists the causes that a run can end with.
func CauseNames() []string {
	return spell(record.Success, record.Refused, record.Exhausted, record.Rejected, record.Blocked, record.Timeout, record.Signalled, record.Fault)
}

func spell[T ~string](values ...T) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return names
}

// Unfinished is the state of the named run if its record has no ending. Ask
// before reading the record, as with Home.Live.
func Unfinished(h home.Home, name string) (State, error) {
	switch live, err := h.Live(name); {
	case err != nil:
		return Unreadable, err
	case live:
		return Running, nil
	case h.Locked(name):
		return Crashed, nil
	}
	return Incomplete, nil
}
