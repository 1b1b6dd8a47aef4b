package actors

import (
	"fmt"
	"slices"

	"bot/assembly"
	"bot/internal/record"
	"bot/messages"
)

// loop repeats its body until the last stage's agent says stop, or the limit.
type loop struct {
	member
	node *assembly.Loop
	job  job

	repeats int
	same    int // repeats in a row with the latest output
	endedBy string
	reason  string
	outputs []record.Artifact
}

func (l *loop) Start() { l.repeat(nil) }

func (l *loop) repeat(previous []record.Artifact) {
	l.repeats++
	l.sequence(l.node.Body, job{inputs: slices.Concat(l.job.inputs, previous), repeat: l.repeats, question: l.node.Question}, l.repeated)
}

func (l *loop) repeated(done messages.Done) {
	if l.same++; !done.OK() || l.repeats == 1 || done.Outputs[0].SHA256 != l.outputs[0].SHA256 {
		l.same = 1
	}
	l.outputs, l.reason = handOn(done, l.node.Name), done.Decision.Reason
	switch {
	case !done.OK():
		l.End(done.Ending)
	case done.Decision.Value == "stop":
		l.endedBy = "stop"
		l.End(done.Ending)
	case l.repeats < l.node.Repeat && l.MaxStall > 0 && l.same >= max(l.MaxStall, 2):
		l.End(messages.Failed(record.Rejected, fmt.Sprintf("the loop stalled: %d repeats in a row gave the same output (--max-stall %d)", l.same, l.MaxStall)))
	case l.repeats < l.node.Repeat:
		l.repeat(done.Outputs)
	case l.node.Question == "":
		l.endedBy = "limit"
		l.End(done.Ending)
	default:
		l.endedBy = "limit"
		l.End(messages.Failed(record.Rejected, fmt.Sprintf("the loop reached its limit of %d repeats, and the agent asked for another: %s", l.repeats, l.reason)))
	}
}

func (l *loop) Settle(ending messages.Ending) {
	at := l.job.at(l.node)
	ending = l.blame(ending, at)
	if l.endedBy == "" {
		l.endedBy, l.reason = string(ending.Cause), ending.Reason
	}
	if ending.Cause != record.Signalled {
		l.note(&record.LoopDone{At: at, Repeats: l.repeats, EndedBy: l.endedBy, Reason: l.reason})
	}
	l.Report(messages.Done{Ending: ending, Outputs: l.outputs})
}
