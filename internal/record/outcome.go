// Package record is the run record: its events, how they are written, and the
// one reader of them.
package record

import "syscall"

// Cause says why a stage, container or run ended.
type Cause string

// The causes. Each goes with one exit code, except Timeout (1 on the agent's
// clock, 2 on an executable's) and Signalled (128 plus the signal).
const (
	Success   Cause = "success"
	Refused   Cause = "refused"
	Exhausted Cause = "exhausted"
	Rejected  Cause = "rejected"
	Blocked   Cause = "blocked"
	Timeout   Cause = "timeout"
	Signalled Cause = "signal"
	Fault     Cause = "fault"
)

// MaxReason is the most bytes that a recorded reason holds.
const MaxReason = 2048

// Outcome is how something ended.
type Outcome struct {
	Exit   int    `json:"exit"`
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason,omitempty"`
	// ReasonBytes is the size of a reason before it was cut; 0 if it is whole.
	ReasonBytes int `json:"reason_bytes,omitempty"`
}

// OK reports success.
func (o Outcome) OK() bool { return o.Cause == Success }

// SignalExit is the exit code of a run that sig ended.
func SignalExit(sig syscall.Signal) int { return 128 + int(sig) }

// At names one attempt of one stage or container.
type At struct {
	Stage  string `json:"stage,omitempty"`
	Repeat int    `json:"repeat,omitempty"` // only inside a LOOP
	Retry  int    `json:"retry,omitempty"`
}

// Ref names a file by its path relative to the record's run directory.
type Ref struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// NamedRef is a Ref with the name it has in a stage's $INPUT.
type NamedRef struct {
	Name string `json:"name"`
	Ref
}

// Tokens counts what model calls used.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	Total      int64 `json:"total"`
}

// Usage is tokens and, when any had a known price, their cost.
type Usage struct {
	Tokens
	CostUSD *float64 `json:"cost_usd,omitempty"`
	Partial bool     `json:"partial,omitempty"` // some call's use is unknown
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	u.Input += v.Input
	u.Output += v.Output
	u.CacheRead += v.CacheRead
	u.CacheWrite += v.CacheWrite
	u.Total += v.Total
	u.Partial = u.Partial || v.Partial
	if v.CostUSD != nil {
		u.CostUSD = new(u.Cost() + *v.CostUSD)
	}
	return u
}

// Minus returns what u has beyond v.
func (u Usage) Minus(v Usage) Usage {
	negative := Usage{Tokens: Tokens{-v.Input, -v.Output, -v.CacheRead, -v.CacheWrite, -v.Total}}
	if v.CostUSD != nil {
		negative.CostUSD = new(-min(v.Cost(), u.Cost()))
	}
	return u.Plus(negative)
}

// Cost is the known cost in US dollars.
func (u Usage) Cost() float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}
