package actors

import (
	"fmt"

	"bot/assembly"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

// job is what a node is given to work on.
type job struct {
	inputs       []record.Artifact
	repeat       int    // of the enclosing LOOP; 0 outside one
	question     string // the LOOP's, for its last stage
	priorFailure string // name of the input that holds a donor's failure
}

func (j job) at(node assembly.Node) record.At {
	return record.At{Stage: node.Info().ID, Repeat: j.repeat, Retry: 1}
}

// sequence runs nodes one after another, each on the outputs of the one before,
// and gives then the Done of the last, or of the first that fails.
func (m *member) sequence(steps assembly.Sequence, j job, then func(messages.Done)) {
	first := j
	if len(steps) > 1 {
		first.question = ""
	}
	m.Spawn(m.actorFor(steps[0], first), func(done messages.Done) {
		if !done.OK() || len(steps) == 1 {
			then(done)
			return
		}
		m.sequence(steps[1:], job{inputs: done.Outputs, repeat: j.repeat, question: j.question}, then)
	})
}

func (f *frame) actorFor(node assembly.Node, j job) supervision.Behavior {
	switch node := node.(type) {
	case *assembly.Stage:
		return newStage(f, node, j)
	case *assembly.Loop:
		return &loop{member: member{frame: f}, node: node, job: j}
	case *assembly.Choose:
		return &choose{member: member{frame: f}, node: node, job: j}
	case *assembly.Parallel:
		return &parallel{member: member{frame: f}, node: node, job: j}
	case *assembly.Fanout:
		return &fanout{member: member{frame: f}, node: node, job: j}
	}
	panic(fmt.Sprintf("no actor runs a %T", node))
}

// handOn gives the one output of a container's sequence under the container's
// name for it, so that its insides stay its own.
func handOn(done messages.Done, name string) []record.Artifact {
	if !done.OK() {
		return nil
	}
	return []record.Artifact{done.Outputs[0].Named(name)}
}
