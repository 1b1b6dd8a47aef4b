package resume

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"bot/assembly"
	"bot/internal/record"
)

// Work is a finished root stage or container, where one run holds it.
type Work struct {
	*Origin
	At           record.At
	Outputs      []record.NamedRef
	AssemblyHash string // that it ran under
}

// Origin is a run to copy from.
type Origin struct{ Run, Dir string }

// work gives the node's result if the donor has it, in the form that the node
// has today.
func (d *Donor) work(node assembly.Node) (Work, bool) {
	id := node.Info().ID
	work := Work{Origin: &Origin{d.Name, d.Dir}, At: record.At{Stage: id, Retry: 1}, Outputs: d.outputs(node)}
	if stage := d.Stage(id, 0); stage != nil && isStage(node) {
		if stage.Carried != nil {
			work.At, work.AssemblyHash = stage.Carried.At, stage.Carried.AssemblyHash
		} else if stage.End != nil {
			work.At = stage.End.At
		}
	}
	if carried, ok := container(d, func(e *record.ContainerCarried) bool { return e.Stage == id }); ok && fits(node, carried.Outputs) {
		work.Outputs, work.AssemblyHash = carried.Outputs, carried.AssemblyHash
	}
	work.AssemblyHash = cmp.Or(work.AssemblyHash, d.Start.AssemblyHash)
	// The copy takes the same path, which must not be some other file of the new run.
	stray := slices.ContainsFunc(work.Outputs, func(output record.NamedRef) bool { return !strings.HasPrefix(output.Path, "stages/"+id+"/") })
	return work, len(work.Outputs) > 0 && !stray
}

// outputs is what a node handed on, or nil. It goes by the sealed stages, since a
// run can die between the last of them and its container's own event.
func (d *Donor) outputs(node assembly.Node) []record.NamedRef {
	switch node := node.(type) {
	case *assembly.Stage:
		return sealed(d.Stage(node.ID, 0), node, node.Name)
	case *assembly.Loop:
		return d.loopOutput(node)
	case *assembly.Choose:
		for _, alternative := range node.Alternatives {
			if _, ok := container(d, func(e *record.Chose) bool { return e.Stage == node.ID && e.Chose == alternative.Name }); ok {
				return d.branchOutput(alternative)
			}
		}
	case *assembly.Parallel:
		var outputs []record.NamedRef
		for _, branch := range node.Branches {
			outputs = append(outputs, d.branchOutput(branch)...)
		}
		if len(outputs) == len(node.Branches) {
			return outputs
		}
	}
	return nil
}

func (d *Donor) branchOutput(branch assembly.Branch) []record.NamedRef {
	outputs := d.outputs(last(branch.Steps))
	if len(outputs) == 0 {
		return nil
	}
	return []record.NamedRef{{Name: branch.Name + path.Ext(outputs[0].Name), Ref: outputs[0].Ref}}
}

func (d *Donor) loopOutput(loop *assembly.Loop) []record.NamedRef {
	tail, repeats := loop.Body.Last(), 0
	for d.Stage(tail.ID, repeats+1) != nil {
		repeats++
	}
	stage := d.Stage(tail.ID, repeats)
	if stage == nil {
		return nil
	}
	_, atLimit := container(d, func(e *record.LoopDone) bool { return e.Stage == loop.ID && e.EndedBy == "limit" })
	if answer := loopAnswer(stage); answer == "stop" || answer == "" && (atLimit || repeats >= loop.Repeat) {
		return sealed(stage, tail, loop.Name)
	}
	return nil
}

func loopAnswer(stage *record.Stage) (answer string) {
	for _, attempt := range stage.Attempts {
		for _, call := range attempt.Decisions {
			if call.Tool == "continue" {
				answer = call.Decision
			}
		}
	}
	return answer
}

// sealed gives a stage's output under a name, if it is of the type that node makes.
func sealed(stage *record.Stage, node *assembly.Stage, name string) []record.NamedRef {
	if stage == nil || stage.Sealed() == nil || path.Ext(stage.Sealed().Path) != node.Ext {
		return nil
	}
	return []record.NamedRef{{Name: name + node.Ext, Ref: *stage.Sealed()}}
}

// fits reports whether a container could hand on files of these names.
func fits(node assembly.Node, outputs []record.NamedRef) bool {
	count, possible := 1, handsOn(node)
	if parallel, ok := node.(*assembly.Parallel); ok {
		count = len(parallel.Branches)
	}
	return !isStage(node) && len(outputs) == count &&
		!slices.ContainsFunc(outputs, func(output record.NamedRef) bool { return !slices.Contains(possible, output.Name) })
}

// handsOn names every file that a node can hand on.
func handsOn(node assembly.Node) (names []string) {
	if stage, ok := node.(*assembly.Stage); ok {
		return []string{stage.Name + stage.Ext}
	}
	for _, branch := range assembly.BranchesOf(node) {
		for _, inner := range handsOn(last(branch.Steps)) {
			names = append(names, branch.Name+path.Ext(inner))
		}
	}
	return names
}

// ran reports that the donor began work of its own in a root node.
func (d *Donor) ran(node assembly.Node) bool {
	id := node.Info().ID
	if fanout := d.Fanout(id); fanout != nil {
		return slices.ContainsFunc(fanout.Items, func(item record.Item) bool {
			return item.State != record.ItemPending && item.State != record.ItemSkipped && item.CarriedFrom == ""
		})
	}
	return slices.ContainsFunc(d.Stages, func(stage *record.Stage) bool {
		root, _, _ := strings.Cut(stage.Stage, "/")
		return root == id && len(stage.Attempts) > 0
	})
}

func container[E record.Event](d *Donor, wanted func(E) bool) (found E, ok bool) {
	for _, event := range d.Containers {
		if e, is := event.(E); is && wanted(e) {
			return e, true
		}
	}
	return found, false
}

func isStage(node assembly.Node) bool {
	_, is := node.(*assembly.Stage)
	return is
}

func last(steps assembly.Sequence) assembly.Node { return steps[len(steps)-1] }
