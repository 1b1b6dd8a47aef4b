package actors

import (
	"context"
	"errors"
	"fmt"

	"bot/assembly"
	"bot/internal/record"
	"bot/internal/resume"
	"bot/messages"
	"bot/supervision"
)

// carrier stands in for a root stage or container that a donor finished. It
// succeeds only once the record says so.
type carrier struct {
	member
	node assembly.Node
	work resume.Work

	outputs []record.Artifact
}

func (c *carrier) Start() {
	supervision.Cancellable(c, func(ctx context.Context) ([]record.Artifact, error) {
		outputs, err := c.work.CopyTo(ctx, c.dir)
		if err != nil {
			err = fmt.Errorf("carry it from run %s: %w", c.work.Run, err)
		}
		return outputs, err
	}, func(outputs []record.Artifact, err error) {
		if c.endsOn(err) {
			return
		}
		c.outputs = outputs
		c.proceed(messages.Append{Start: c.event(), Purpose: messages.Finishing}, func() { c.End(messages.Succeeded()) })
	})
}

func (c *carrier) event() record.Event {
	w := c.work
	if _, isStage := c.node.(*assembly.Stage); isStage {
		return &record.StageCarried{At: w.At, From: w.Run, Output: w.Outputs[0].Ref, AssemblyHash: w.AssemblyHash}
	}
	return &record.ContainerCarried{At: w.At, From: w.Run, Outputs: w.Outputs, AssemblyHash: w.AssemblyHash}
}

func (c *carrier) Settle(ending messages.Ending) {
	if !ending.RunWide {
		ending = c.blame(ending, c.work.At)
	}
	c.Report(messages.Done{Ending: ending, Outputs: c.outputs})
}

// itemCarrier stands in for a FANOUT item: it copies the newest sound one of
// those offered. If there is none it succeeds with no output, and the item runs.
type itemCarrier struct {
	member
	offers  []resume.Item
	to      string
	subflow *assembly.Flow

	carried resume.Carried
}

func (c *itemCarrier) Start() {
	supervision.Cancellable(c, c.copyFirstSound, func(carried resume.Carried, err error) {
		if c.carried = carried; err != nil {
			c.End(c.endingFor(err))
			return
		}
		c.End(messages.Succeeded())
	})
}

// copyFirstSound runs off the mailbox.
func (c *itemCarrier) copyFirstSound(ctx context.Context) (resume.Carried, error) {
	for _, offer := range c.offers {
		carried, err := offer.CopyTo(ctx, c.to, c.subflow, &c.twins)
		if err == nil {
			return carried, nil
		}
		if !errors.Is(err, resume.ErrDamaged) {
			return carried, fmt.Errorf("carry an item from run %s: %w", offer.Run, err)
		}
	}
	return resume.Carried{}, nil
}

func (c *itemCarrier) Settle(ending messages.Ending) {
	done := messages.Done{Ending: ending, Change: c.carried.Change}
	if c.carried.From != "" {
		done.Outputs = []record.Artifact{c.carried.Output}
		done.Carried = messages.Provenance{From: c.carried.From, AssemblyHash: c.carried.AssemblyHash}
	}
	c.Report(done)
}
