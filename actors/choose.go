package actors

import (
	"slices"

	"bot/assembly"
	"bot/internal/record"
	"bot/messages"
)

// choose asks its chooser for an alternative, and runs that one.
type choose struct {
	member
	node *assembly.Choose
	job  job

	outputs []record.Artifact
}

func (c *choose) Start() { c.through(newChooser(c.frame, c.node, c.job), c.chosen) }

func (c *choose) chosen(done messages.Done) {
	i := slices.IndexFunc(c.node.Alternatives, func(b assembly.Branch) bool { return b.Name == done.Decision.Value })
	if i < 0 {
		c.End(messages.Broken(record.Fault, "the chooser named no alternative of this choice"))
		return
	}
	alternative := c.node.Alternatives[i]
	c.sequence(alternative.Steps, c.job, func(done messages.Done) {
		c.outputs = handOn(done, alternative.Name)
		c.End(done.Ending)
	})
}

func (c *choose) Settle(ending messages.Ending) {
	c.Report(messages.Done{Ending: c.blame(ending, c.job.at(c.node)), Outputs: c.outputs})
}
