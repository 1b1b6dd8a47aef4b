package actors

import (
	"bot/assembly"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

// Progress is how far a root run got, and how much of that a donor had done.
type Progress struct {
	Steps  int            // of the root sequence, finished
	Fanout messages.Tally // of the last FANOUT that it reached
	// Fresh counts the nodes since the first that did work of its own, that one included.
	Fresh int
	// Copying says that it ended before it had taken over all that it could.
	Copying bool
	// Tolerated counts the failed items of the FANOUTs that passed.
	Tolerated int

	Stages            []record.At // carried, in order
	Containers, Items int         // carried
}

// course is a root run's way through its own sequence.
type course struct {
	Progress
	started int // items, against a trial's allowance
}

// rootStep carries or runs the next node of the root sequence.
func (r *run) rootStep(inputs []record.Artifact) {
	node, offered := r.flow.Steps[r.course.Steps], r.Resume.Step(r.course.Steps)
	fanoutNode, isFanout := node.(*assembly.Fanout)
	switch {
	case isFanout:
		f := &fanout{member: member{frame: r.frame}, node: fanoutNode, job: job{inputs: inputs}}
		if r.course.Fresh <= 1 { // items are known by their requests, so they outlive a new list
			f.offers = offered.Items
		}
		if r.Fanout.TryItems > 0 {
			f.allowance = new(r.Fanout.TryItems - r.course.started)
		}
		r.Spawn(f, r.fanoutDone)
	case r.course.Fresh == 0 && len(offered.Copies) > 0:
		work := offered.Copies[0]
		r.Spawn(&carrier{member: member{frame: r.frame}, node: node, work: work}, func(done messages.Done) { r.carrierDone(node, work.At, done) })
	default:
		r.course.Fresh++
		r.withEvidence(node, job{inputs: inputs}, func(j job) { r.Spawn(r.actorFor(node, j), r.rootStepDone) })
	}
}

// withEvidence tells an agent how it failed in the donor, if nothing has changed
// its inputs since. A program would only mistake the file for one of them.
func (r *run) withEvidence(node assembly.Node, j job, then func(job)) {
	stage, isStage := node.(*assembly.Stage)
	if r.Resume == nil || r.Resume.Failure == nil || r.course.Fresh > 1 || !isStage || stage.Run != nil || stage.ID != r.Resume.Failure.Stage {
		then(j)
		return
	}
	supervision.Files(r, func() (record.Artifact, error) { return r.Resume.Failure.Write(r.dir, j.inputs) }, func(evidence record.Artifact, err error) {
		if !r.endsOn(err) {
			then(job{inputs: append(j.inputs, evidence), priorFailure: evidence.FileName()})
		}
	})
}

func (r *run) carrierDone(node assembly.Node, at record.At, done messages.Done) {
	switch _, isStage := node.(*assembly.Stage); {
	case !done.OK():
		r.course.Copying = true
	case isStage:
		r.course.Stages = append(r.course.Stages, at)
	default:
		r.course.Containers++
	}
	r.rootStepDone(done)
}

func (r *run) fanoutDone(done messages.Done) {
	c, tally := &r.course, done.Tally
	c.Fanout, c.Copying = tally, tally.Copying
	c.Items += tally.Carried
	c.started += tally.Started
	if done.OK() {
		c.Tolerated += tally.Items - tally.Finished
	}
	if c.Fresh > 0 || tally.Started > 0 {
		c.Fresh++
	}
	r.rootStepDone(done)
}

func (r *run) rootStepDone(done messages.Done) {
	if done.OK() {
		r.course.Steps++
	}
	if !done.OK() || r.course.Steps == len(r.flow.Steps) {
		r.finish(done)
		return
	}
	r.saveTree(r.flow.Steps[r.course.Steps-1].Info().ID, func() { r.rootStep(done.Outputs) })
}
