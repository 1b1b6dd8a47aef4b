package assembly

import (
	"path"
	"slices"
)

// arrival is what a node finds in $INPUT: for each file, the names it may have,
// the likeliest first.
type arrival [][]string

// usual gives one name for each file.
func (a arrival) usual() []string {
	names := make([]string, len(a))
	for i, possible := range a {
		names[i] = possible[0]
	}
	return names
}

// possible gives every name, or none if there is no doubt.
func (a arrival) possible() []string {
	if !slices.ContainsFunc(a, func(names []string) bool { return len(names) > 1 }) {
		return nil
	}
	return slices.Concat(a...)
}

func (a arrival) holds(stem string) bool {
	return slices.ContainsFunc(a, func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return stemOf(name) == stem })
	})
}

// request is what reaches a flow's first step.
func (p *Plan) request(flow *Flow) arrival {
	switch {
	case flow != p.Entry:
		return arrival{{"request.<runtime>"}}
	case p.Task != nil:
		return arrival{{"request" + p.Task.Ext}}
	}
	return arrival{{"request.txt"}}
}

// trace follows files through a flow. It shows visit each node, in the order of
// Nodes, with what arrives there.
func (p *Plan) trace(flow *Flow, visit func(Node, arrival)) {
	tracer{flow, visit}.sequence(flow.Steps, p.request(flow))
}

type tracer struct {
	flow  *Flow
	visit func(Node, arrival)
}

func (t tracer) sequence(steps Sequence, in arrival) arrival {
	for _, node := range steps {
		t.visit(node, in)
		in = t.leaving(node, in)
	}
	return in
}

func (t tracer) leaving(node Node, in arrival) arrival {
	switch node := node.(type) {
	case *Loop:
		last := node.Body.Last()
		t.sequence(node.Body, append(slices.Clip(in), []string{last.Name + last.Ext}))
		return arrival{{node.Name + last.Ext}}
	case *Choose:
		return arrival{slices.Concat(t.branches(node.Alternatives, in)...)}
	case *Parallel:
		return t.branches(node.Branches, in)
	case *Fanout:
		if node.MaxFailed > 0 {
			return arrival{node.outputs(t.flow), {FailedFile}}
		}
		return arrival{node.outputs(t.flow)}
	case *Stage:
		return arrival{{node.Name + node.Ext}}
	}
	return nil
}

// branches gives each branch's one result under the branch's name.
func (t tracer) branches(branches []Branch, in arrival) arrival {
	out := make(arrival, len(branches))
	for i, branch := range branches {
		for _, result := range t.sequence(branch.Steps, in)[0] {
			out[i] = appendNew(out[i], branch.Name+path.Ext(result))
		}
	}
	return out
}

// outputs names an item's output at each depth of the flow, shallowest first.
func (f *Fanout) outputs(flow *Flow) []string {
	var names []string
	for _, subflow := range f.subflowsAt(flow.depths) {
		names = appendNew(names, "<item>"+subflow.Steps.Last().Ext)
	}
	return names
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// checkInputs refuses names that could meet in one $INPUT or one scope.
func (r *reader) checkInputs() {
	if r.plan.Entry.Name == "" {
		scope := r.plan.Entry.Steps.Last().subflows
		for _, name := range scope.names() {
			if subflow := scope.outer.flows[name]; subflow != nil {
				r.refuse(InputCollision, subflow.Dir, "Rename this subflow or flows/%s: a run that names no flow may call both.", name)
			}
		}
	}
	for _, flow := range r.plan.Flows {
		r.plan.trace(flow, r.checkArrival)
	}
}

func (r *reader) checkArrival(node Node, in arrival) {
	branches := BranchesOf(node)
	for i := 1; i < len(branches); i++ {
		if earlier, later := branches[i-1], branches[i]; earlier.Name == later.Name {
			r.refuse(InputCollision, later.path, "Rename this or %s: both are named %s.", earlier.path, later.Name)
		}
	}
	if loop, ok := node.(*Loop); ok && in.holds(loop.Body.Last().Name) {
		last := loop.Body.Last()
		for _, first := range loop.Body.firstStages() {
			r.refuse(InputCollision, first.Document, "Rename %s or the step before the loop: from the second repeat this stage gets two inputs named %s.",
				last.Document, last.Name)
		}
	}
}

// firstStages gives the stages that get a sequence's own input.
func (s Sequence) firstStages() []*Stage {
	if stage, ok := s[0].(*Stage); ok {
		return []*Stage{stage}
	}
	var stages []*Stage
	for _, branch := range BranchesOf(s[0]) {
		stages = append(stages, branch.Steps.firstStages()...)
	}
	return stages
}
