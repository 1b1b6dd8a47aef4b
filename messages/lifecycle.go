// Package messages holds every message that passes between actors.
package messages

import (
	"syscall"

	"github.com/asynkron/protoactor-go/actor"
	"golang.org/x/sys/unix"

	"bot/internal/files"
	"bot/internal/record"
)

// Ending is how an actor's job ended.
type Ending struct {
	record.Outcome
	// At is the stage that decided a failure, in the reporting actor's own run.
	At record.At
	// RunWide marks an ending that is no verdict on the work, such as a signal.
	// No container absorbs it.
	RunWide bool
	// Budget is the flag of the budget that ended the run, if one did.
	Budget string
}

// Succeeded is the ending of a job that passed.
func Succeeded() Ending { return Ending{Outcome: record.Outcome{Cause: record.Success}} }

// Failed is the ending of work that ran and did not pass.
func Failed(cause record.Cause, reason string) Ending {
	return Ending{Outcome: record.Outcome{Exit: 1, Cause: cause, Reason: reason}}
}

// Broken is the ending of work that could not be done or judged.
func Broken(cause record.Cause, reason string) Ending {
	return Ending{Outcome: record.Outcome{Exit: 2, Cause: cause, Reason: reason}}
}

// Faulted is the ending of a failure in the machinery.
// A full disk is the whole run's: no max-failed may excuse it, and no item should follow.
func Faulted(err error) Ending {
	ending := Broken(record.Fault, err.Error())
	ending.RunWide = files.IsDiskFull(err)
	return ending
}

// Signalled is the ending that a signal gives everything it stops.
func Signalled(sig syscall.Signal) Ending {
	return Ending{Outcome: record.Outcome{Exit: record.SignalExit(sig), Cause: record.Signalled, Reason: unix.SignalName(sig)}, RunWide: true}
}

// ForTheRun marks the ending as RunWide.
func (e Ending) ForTheRun() Ending {
	e.RunWide = true
	return e
}

// Done is an actor's last message to its parent, sent exactly once, after its
// own children are done and its processes gone.
type Done struct {
	From *actor.PID
	Ending
	Outputs  []record.Artifact // what a node hands on
	Decision Decision          // a chooser's selection, or the answer to a loop's question
	Feedback string            // for the agent: a failed check's text, or a subflow batch's results
	Capture  string            // absolute path of the capture behind a failure
	End      *record.RunEnd    // a run's last event, if it was written
	Tally    Tally             // a FANOUT's
	Change   *record.Change    // of a run with a worktree of its own
	Carried  Provenance        // of an item that was copied and not run
	// Unanswered marks a session whose agent did nothing after the last Say.
	Unanswered bool
}

// Tally counts a FANOUT's items. Finished takes in the carried ones, and Started does not.
type Tally struct {
	Items, Finished, Carried, Started int
	Copying                           bool // it ended before it had looked at all of a donor's items
}

// Provenance is the run that work was copied from, and the assembly that it ran under.
type Provenance struct{ From, AssemblyHash string }

// Decision is what an agent decided through a control tool, and why.
type Decision struct{ Value, Reason string }

// Cancel stops an actor's work; it ends with this ending unless it had finished.
type Cancel struct{ Ending Ending }

// Kill follows a Cancel and skips the grace.
type Kill struct{}

// Signal is a signal from the operating system, for the root run.
type Signal struct{ Signal syscall.Signal }

// Ticket says where the answer to a question goes.
type Ticket struct {
	From *actor.PID
	ID   uint64
}

// Withdraw says that the asker was interrupted, and needs its answer now.
type Withdraw struct{ Ticket Ticket }

// Reply is the answer to a question, or the result of work done off a mailbox.
type Reply struct {
	ID    uint64
	Value any
	Err   error
}
