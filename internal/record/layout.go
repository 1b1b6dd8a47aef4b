package record

import "strconv"

// Names in a run directory.
const (
	FileName      = "record.jsonl"
	AssemblyDir   = "assembly"
	ResumeDir     = "resume"
	GroupsDir     = "process-groups"
	IncomingDir   = "incoming" // results from a fleet, until they are verified
	ChildrenDir   = "subflows" // in an attempt's
	SessionFile   = "session.jsonl"
	SystemFile    = "system.txt"
	FirstTurnFile = "first-turn.txt"
)

// RepeatDir holds a stage's session, relative to the run directory.
func (a At) RepeatDir() string {
	return "stages/" + a.Stage + "/" + strconv.Itoa(max(a.Repeat, 1))
}

// AttemptDir holds one attempt's output and captures.
func (a At) AttemptDir() string { return a.RepeatDir() + "/" + strconv.Itoa(a.Retry) }

// CallsDir holds the directories of an attempt's children, named by their calls.
func (a At) CallsDir() string { return a.AttemptDir() + "/" + ChildrenDir }

// ChildDir is the run directory of a subflow call or FANOUT item.
func (a At) ChildDir(call int) string {
	return a.CallsDir() + "/" + strconv.Itoa(call)
}
