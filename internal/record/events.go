package record

import "time"

// Version is the record format that this package reads and writes.
const Version = 1

// TimeLayout spells a UTC time in a record.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// Stamp spells a time as a record does.
func Stamp(t time.Time) string { return t.UTC().Format(TimeLayout) }

// Event is one line of a record. Every event type embeds Header.
type Event interface {
	Kind() string
	Head() *Header
}

// Header is what the journal stamps on every event.
type Header struct {
	TS    string `json:"ts"`
	Event string `json:"event"`
	Seq   int64  `json:"seq"`
	// SoFar is the use of a root run and its ended children. Some events have it,
	// so that a large unfinished record can be summed up from its last lines.
	SoFar *Usage `json:"usage_so_far,omitempty"`
}

// Head gives access to an event's header.
func (h *Header) Head() *Header { return h }

// RunStart opens a record.
type RunStart struct {
	Header
	Record         int       `json:"record"`
	Runtime        string    `json:"runtime"`
	Run            string    `json:"run"`
	Assembly       string    `json:"assembly"`
	AssemblyHash   string    `json:"assembly_hash"`
	Flow           string    `json:"flow,omitempty"`
	ContinuedFrom  string    `json:"continued_from,omitempty"`
	Correlation    string    `json:"correlation,omitempty"`
	InstallationID string    `json:"installation_id"`
	Request        Request   `json:"request"`
	Workdir        string    `json:"workdir"`
	RuntimeSource  string    `json:"runtime_source"`
	RuntimeDigest  *string   `json:"runtime_digest"`
	ModelSource    string    `json:"model_source,omitempty"`
	Worker         string    `json:"worker,omitempty"`         // of a child that a fleet ran
	Slots          []Setting `json:"declared_slots,omitempty"` // a root run's, with absolute paths
	Flags          []Setting `json:"flags,omitempty"`          // a root run's run-wide flags, which a resume keeps
	Worktree       *Worktree `json:"worktree,omitempty"`       // if it has one of its own
	Redo           []string  `json:"redo,omitempty"`           // what a resume was told to run again
}

// Request is the run's retained request.
type Request struct {
	Ref
	Bytes int64  `json:"bytes"`
	Via   string `json:"via"`
}

// Setting is a command-line option as it was given.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// RunEnd closes a record. At names the stage that ended a failed run.
type RunEnd struct {
	Header
	At
	Outcome
	Usage Usage `json:"usage"` // of this run and all beneath it
}

// Signal says that the run was told to stop.
type Signal struct {
	Header
	Signal int    `json:"signal"`
	Name   string `json:"name"`
}

// HashDrift says that a file changed under the run.
type HashDrift struct {
	Header
	File     string `json:"file"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
}

// TmpTeardown says that a $TMP could not be destroyed.
type TmpTeardown struct {
	Header
	At
	Reason string `json:"reason"`
}

// StageCarried is a donor's sealed stage, taken over by a resume.
type StageCarried struct {
	Header
	At
	From         string `json:"from"`
	Output       Ref    `json:"output"`
	AssemblyHash string `json:"assembly_hash,omitempty"` // that the work ran under
}

// ContainerCarried is a donor's finished root container, taken over by a resume.
type ContainerCarried struct {
	Header
	At
	From         string     `json:"from"`
	Outputs      []NamedRef `json:"outputs"`
	AssemblyHash string     `json:"assembly_hash"`
}
