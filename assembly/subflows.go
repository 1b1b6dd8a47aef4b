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

// Calls lists what the flow's agents may call. Every depth counts, because a
// DESCEND's own name hides a subflow until the last one.
func (f *Flow) Calls() (flows []*Flow) {
	for node := range f.Steps.Nodes() {
		if agent := agentOf(node); agent != nil {
			for _, at := range f.depths {
				flows = append(flows, agent.Subflows(at)...)
			}
		}
	}
	return flows
}

// fansOutTo lists what the flow's items may run, at every depth.
func (f *Flow) fansOutTo() (flows []*Flow) {
	for _, node := range f.Steps {
		if fanout, ok := node.(*Fanout); ok {
			flows = append(flows, fanout.subflowsAt(f.depths)...)
		}
	}
	return flows
}

func (f *Fanout) subflowsAt(depths []Depth) (flows []*Flow) {
	for _, at := range depths {
		if flow := f.Subflow(at); flow != nil {
			flows = append(flows, flow)
		}
	}
	return flows
}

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

// names lists the scope's own flows, without those of wider folders.
func (s *flowScope) names() []string {
	names := slices.AppendSeq([]string{}, maps.Keys(s.flows))
	slices.Sort(names)
	return names
}

// reach lists by path the flows that a run of entry can call, directly or not,
// and notes the depths at which each is met. It goes breadth first, so each is
// met where most remains in scope.
func reach(entry *Flow) []*Flow {
	s := search{unmet: map[*flowScope][]*Flow{}}
	s.meet(entry, RootDepth)
	for len(s.runs) > 0 {
		next := s.runs[0]
		s.runs = s.runs[1:]
		s.visit(next)
	}
	others := s.met[1:]
	slices.SortFunc(others, func(a, b *Flow) int { return cmp.Compare(a.Dir, b.Dir) })
	return others
}

type search struct {
	runs []flowRun
	met  []*Flow
	// Looking only at flows not yet met keeps the search linear when every
	// subflow can call every other.
	unmet map[*flowScope][]*Flow
}

type flowRun struct {
	flow *Flow
	at   Depth
}

func (s *search) meet(flow *Flow, at Depth) {
	switch {
	case flow.depths == nil:
		s.met = append(s.met, flow)
	case at.Self != len(flow.depths)+1:
		return
	}
	flow.depths = append(flow.depths, at)
	s.runs = append(s.runs, flowRun{flow, at})
}

func (s *search) visit(run flowRun) {
	for node := range run.flow.Steps.Nodes() {
		if agent := agentOf(node); agent != nil {
			s.look(agent.subflows, run)
		} else if fanout, ok := node.(*Fanout); ok {
			if flow := fanout.Subflow(run.at); flow != nil {
				s.meet(flow, run.at.Call(run.flow, flow))
			}
		}
	}
}

func (s *search) look(from *flowScope, run flowRun) {
	if from.descends(run.at) {
		s.meet(run.flow, run.at.Call(run.flow, run.flow))
	}
	for scope := from; scope != nil; scope = scope.outer {
		unmet, known := s.unmet[scope]
		if !known {
			unmet = slices.Collect(maps.Values(scope.flows))
		}
		s.unmet[scope] = slices.DeleteFunc(unmet, func(flow *Flow) bool {
			if from.find(flow.Name, run.at) == flow {
				s.meet(flow, run.at.Call(run.flow, flow))
			}
			return flow.depths != nil
		})
	}
}
