package actors

import (
	"bot/assembly"
	"bot/internal/record"
	"bot/messages"
)

// parallel runs its branches in name order, width at a time. After a failure the
// running ones finish and no more start.
type parallel struct {
	member
	node *assembly.Parallel
	job  job

	results                 []messages.Done // of the branches started, in name order
	running, peak, failures int
}

func (p *parallel) Start() { p.fill() }

func (p *parallel) fill() {
	_, cancelled := p.Cancelled()
	for !cancelled && p.failures == 0 && p.running < p.node.Width && len(p.results) < len(p.node.Branches) {
		p.launch(len(p.results))
	}
	if p.running == 0 {
		p.End(p.verdict())
	}
}

func (p *parallel) launch(i int) {
	branch := p.node.Branches[i]
	p.results = append(p.results, messages.Done{})
	p.running++
	p.peak = max(p.peak, p.running)
	p.sequence(branch.Steps, p.job, func(done messages.Done) {
		done.Outputs = handOn(done, branch.Name)
		p.results[i] = done
		p.running--
		if !done.OK() {
			p.failures++
		}
		p.fill()
	})
}

// verdict is what stopped the whole run, or else the first failure in name order.
func (p *parallel) verdict() messages.Ending {
	verdict := messages.Succeeded()
	for _, done := range p.results {
		if verdict.OK() || done.RunWide && !verdict.RunWide {
			verdict = done.Ending
		}
	}
	if ending, cancelled := p.Cancelled(); cancelled && (p.failures > 0 || len(p.results) < len(p.node.Branches)) {
		ending.At = verdict.At
		return ending
	}
	return verdict
}

func (p *parallel) Settle(ending messages.Ending) {
	at := p.job.at(p.node)
	event := &record.ParallelDone{At: at, Width: p.node.Width, Concurrent: p.peak}
	var outputs []record.Artifact
	for i, branch := range p.node.Branches {
		row := record.Branch{Branch: branch.Name, Started: i < len(p.results)}
		if row.Started && p.results[i].Cause != "" {
			row.Exit, row.Cause = new(p.results[i].Exit), p.results[i].Cause
			outputs = append(outputs, p.results[i].Outputs...)
		}
		event.Branches = append(event.Branches, row)
	}
	p.note(event)
	p.Report(messages.Done{Ending: p.blame(ending, at), Outputs: outputs})
}
