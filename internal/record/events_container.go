package record

// SubflowCall is one child run, asked for by an agent or a FANOUT.
type SubflowCall struct {
	Header
	At
	Call        int       `json:"call"`
	Flow        string    `json:"flow"`
	Input       CallInput `json:"input"`
	Exit        *int      `json:"exit,omitempty"`
	Cause       Cause     `json:"cause,omitempty"`
	Reason      string    `json:"reason,omitempty"`
	Child       string    `json:"child,omitempty"`
	Depth       int       `json:"depth"`
	Started     bool      `json:"started"`
	Via         string    `json:"via,omitempty"`
	Item        string    `json:"item,omitempty"`
	Output      *Ref      `json:"output,omitempty"`
	CarriedFrom string    `json:"carried_from,omitempty"`
}

// CallInput is a child's request: its text, or the path of a file that holds it.
type CallInput struct {
	Text   *string `json:"text,omitempty"`
	Path   string  `json:"path,omitempty"`
	SHA256 string  `json:"sha256"`
	Bytes  int64   `json:"bytes"`
}

// Chose is a chooser's decision.
type Chose struct {
	Header
	At
	Chose    string   `json:"chose"`
	Declined []string `json:"declined"`
	Reason   string   `json:"reason"`
}

// LoopDone closes a LOOP. EndedBy is "stop", "limit" or the body's failing cause.
type LoopDone struct {
	Header
	At
	Repeats int    `json:"repeats"`
	EndedBy string `json:"ended_by"`
	Reason  string `json:"reason,omitempty"`
}

// ParallelDone closes a PARALLEL.
type ParallelDone struct {
	Header
	At
	Width      int      `json:"width"`
	Concurrent int      `json:"concurrent"`
	Branches   []Branch `json:"branches"`
}

// Branch is how one branch of a PARALLEL went.
type Branch struct {
	Branch  string `json:"branch"`
	Started bool   `json:"started"`
	Exit    *int   `json:"exit,omitempty"`
	Cause   Cause  `json:"cause,omitempty"`
}

// FanoutStart opens a FANOUT with its whole plan.
type FanoutStart struct {
	Header
	At
	Received       Ref           `json:"received"`
	Items          string        `json:"items"`
	Subflow        string        `json:"subflow"`
	Width          int           `json:"width"`
	MaxItems       int           `json:"max_items"`
	MaxFailed      int           `json:"max_failed,omitempty"`
	ManifestBytes  int64         `json:"manifest_bytes"`
	ManifestSHA256 string        `json:"manifest_sha256"`
	Plan           []PlannedItem `json:"plan"`
}

// PlannedItem is one item of a FANOUT's plan.
type PlannedItem struct {
	Item          string `json:"item"`
	Call          int    `json:"call"`
	RequestBytes  int64  `json:"request_bytes"`
	RequestSHA256 string `json:"request_sha256"`
}

// ItemStart precedes a FANOUT item.
type ItemStart struct {
	Header
	At
	Item string `json:"item"`
	Call int    `json:"call"`
}

// ItemDone is written as an item ends; its SubflowCall waits for id order.
// A carried item has no ItemStart and no tokens.
type ItemDone struct {
	Header
	At
	Item string `json:"item"`
	Call int    `json:"call"`
	Outcome
	Duration     int64    `json:"duration"` // milliseconds
	Tokens       int64    `json:"tokens"`
	Cost         *float64 `json:"cost,omitempty"` // US dollars
	CarriedFrom  string   `json:"carried_from,omitempty"`
	AssemblyHash string   `json:"assembly_hash,omitempty"` // that a carried item ran under
}

// FanoutDone closes a FANOUT. One that refused its list has no FanoutStart.
type FanoutDone struct {
	Header
	At
	Outcome
	Concurrent int    `json:"concurrent"`
	Selected   string `json:"selected,omitempty"`
}
