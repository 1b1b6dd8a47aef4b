package assembly

import (
	"cmp"
	"maps"
	"slices"
)

// MaxChain is how many subflow calls deep a run may go.
const MaxChain = 10

// Depth is where a run stands among subflow calls.
type Depth struct {
	Chain int // calls between the root run and this one
	Self  int // unbroken runs of this same flow, this one included
}

// RootDepth is the depth of a run that nothing called.
var RootDepth = Depth{Self: 1}

// Call gives the depth of the child when a run of from, at d, calls to.
func (d Depth) Call(from, to *Flow) Depth {
	if from == to {
		return Depth{d.Chain + 1, d.Self + 1}
	}
	return Depth{d.Chain + 1, 1}
}

// Number is the depth as the record gives it.
func (d Depth) Number() int { return max(d.Chain, d.Self) }

// Subflows lists by name the flows that the agent may call at a depth.
func (a *Agent) Subflows(at Depth) []*Flow {
	var flows []*Flow
	for scope := a.subflows; scope != nil; scope = scope.outer {
		for name, flow := range scope.flows {
			if flow != a.subflows.owner && a.subflows.find(name, at) == flow {
				flows = append(flows, flow)
			}
		}
	}
	if a.subflows.descends(at) {
		flows = append(flows, a.subflows.owner)
	}
	slices.SortFunc(flows, func(a, b *Flow) int { return cmp.Compare(a.Name, b.Name) })
	return flows
}

// Subflow is the flow that each item runs at a depth. It is nil where a flow
// that fans out to itself can go no deeper.
func (f *Fanout) Subflow(at Depth) *Flow { return f.subflows.find(f.SubflowName, at) }

// flowScope is the flows that one folder offers, inside those of wider folders.
type flowScope struct {
	owner *Flow // whose nodes look through this scope
	flows map[string]*Flow
	outer *flowScope
}

func (s *flowScope) descends(at Depth) bool {
	return at.Chain < MaxChain && at.Self < s.owner.MaxDepth
}

func (s *flowScope) find(name string, at Depth) *Flow {
	if at.Chain >= MaxChain {
		return nil
	}
	if name == s.owner.Name && s.descends(at) {
		return s.owner
	}
	for scope := s; scope != nil; scope = scope.outer {
		if flow := scope.flows[name]; flow != nil && flow != s.owner {
			return flow
		}
	}
	return nil
}

func (s *flowScope) names() []string {
	return slices.Sorted(maps.Keys(s.flows))
}
