package resume

import (
	"slices"

	"bot/assembly"
	"bot/internal/record"
)

// Choice is what the operator asked of a resume.
type Choice struct {
	All  bool     // carry containers and items too
	Redo []string // root stages, root containers and items to run again
}

// Plan is what a resume can take over. Whether an item is sound shows only as it
// is copied, so the run itself keeps the rule that fresh work is followed by fresh.
type Plan struct {
	Steps   []Step   // for the first nodes of the root sequence, in order
	Failure *Failure // nil unless a plain root stage's failure ended the donor
}

// Step is the finished work of one root node. That of a list stage which runs
// again is empty.
type Step struct {
	Copies []Work            // of a stage or container, newest first
	Items  map[string][]Item // of a FANOUT, by id, newest first
}

// Item is a FANOUT item that may have finished; its own record will tell.
type Item struct {
	*ItemOrigin
	Call          int
	RequestSHA256 string
}

// ItemOrigin is a FANOUT to copy from.
type ItemOrigin struct {
	Origin
	At record.At
}

// Step gives the work for the root node at an index. A nil plan has none.
func (p *Plan) Step(i int) Step {
	if p == nil || i >= len(p.Steps) {
		return Step{}
	}
	return p.Steps[i]
}

// CarriesAllByDefault reports that the flow has a FANOUT beyond the public format.
func CarriesAllByDefault(flow *assembly.Flow) bool {
	return slices.ContainsFunc(flow.Steps, func(node assembly.Node) bool {
		fanout, ok := node.(*assembly.Fanout)
		return ok && fanout.Extended
	})
}

// Decide plans a resume of line[0], which continued line[1], and so on. An older
// run's work counts until a newer one has replaced something that it came after.
func Decide(line []*Donor, flow *assembly.Flow, choice Choice) *Plan {
	plan := &Plan{Failure: line[0].failure()}
	if !choice.All && flow.MaxDepth > 0 {
		return plan
	}
	// Items are known by their requests, so they outlive a new list.
	beforeList := line
	for i, node := range flow.Steps {
		if !choice.All && !isStage(node) {
			break
		}
		var step Step
		if fanout, ok := node.(*assembly.Fanout); ok {
			var standing int
			step.Items, standing = itemsOf(beforeList, fanout, choice.Redo)
			line = line[:min(len(line), standing)]
		} else {
			beforeList = line
			step.Copies, line = copiesOf(line, node, choice.Redo)
			if len(line) == 0 && !makesList(flow, i) {
				break
			}
		}
		plan.Steps = append(plan.Steps, step)
	}
	return plan
}

func makesList(flow *assembly.Flow, i int) bool {
	if i+1 == len(flow.Steps) {
		return false
	}
	_, is := flow.Steps[i+1].(*assembly.Fanout)
	return is
}

// copiesOf also gives the runs whose later work still stands.
func copiesOf(line []*Donor, node assembly.Node, redo []string) (copies []Work, standing []*Donor) {
	id := node.Info().ID
	if slices.Contains(redo, id) {
		return nil, nil
	}
	for k, run := range line {
		if work, ok := run.work(node); ok {
			copies = append(copies, work)
		}
		if run.ran(node) || slices.Contains(run.Start.Redo, id) {
			line = line[:k+1]
			break
		}
	}
	if copies == nil {
		return nil, nil
	}
	return copies, line
}

// itemsOf also counts the runs whose later work still stands.
func itemsOf(line []*Donor, node *assembly.Fanout, redo []string) (items map[string][]Item, standing int) {
	items, standing = map[string][]Item{}, len(line)
	redone := map[string]bool{}
	for k, run := range line {
		for _, id := range redo {
			redone[id] = true
		}
		if redone[node.ID] {
			return items, min(standing, k)
		}
		if run.offer(node, redone, items) {
			standing = min(standing, k)
		}
		if run.ran(node) {
			standing = min(standing, k+1)
			if !run.CarriesAll() { // it chose to run every item afresh
				break
			}
		}
		redo = run.Start.Redo
	}
	return items, standing
}

// offer adds the donor's items, and tells whether it held any back to be redone.
func (d *Donor) offer(node *assembly.Fanout, redone map[string]bool, items map[string][]Item) (withheld bool) {
	fanout := d.Fanout(node.ID)
	if fanout == nil || fanout.Start.Subflow != node.SubflowName {
		return false
	}
	origin := &ItemOrigin{Origin{d.Name, d.Dir}, record.At{Stage: node.ID, Retry: fanout.Start.Retry}}
	for _, item := range fanout.Items {
		id := item.Item
		switch {
		case redone[id] || redone[node.ID+"/"+id]:
			withheld = true
		case item.Conflicted: // as an older run's copy of it would
			redone[node.ID+"/"+id] = true
		case mayHaveFinished(item):
			items[id] = append(items[id], Item{origin, item.Call, item.RequestSHA256})
		}
	}
	return withheld
}

// mayHaveFinished is generous: a parent's record can lag behind its children's,
// and a fault or signal can come after the last seal.
func mayHaveFinished(item record.Item) bool {
	return item.State != record.ItemSkipped && (item.State != record.ItemFailed || item.Cause == record.Fault)
}
