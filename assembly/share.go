package assembly

// Share is the part of a run that one machine does, when a fleet takes its items.
// That machine needs the intelligences and workdirs of its own part alone.
type Share uint8

// The shares.
const (
	Whole Share = iota
	AllButItems
	OnlyItems
)

func (p *Plan) runsHere(flow *Flow) bool { return p.here == nil || p.here[flow] }

// ItemFlow gives the flow in a folder of the assembly, if it may run here.
func (p *Plan) ItemFlow(dir string) *Flow {
	for _, flow := range p.Flows {
		if flow.Dir == dir && p.runsHere(flow) {
			return flow
		}
	}
	return nil
}

// FansOut reports that a run of the plan can reach a FANOUT.
func (p *Plan) FansOut() bool { return len(p.itemFlows()) > 0 }

// Serial reports that a run has at most one stage at work at any moment.
func (p *Plan) Serial() bool {
	for node := range p.Entry.Steps.Nodes() {
		switch node.(type) {
		case *Fanout, *Parallel:
			return false
		}
	}
	return len(p.Entry.Calls()) == 0
}

func (p *Plan) itemFlows() (flows []*Flow) {
	for _, flow := range p.Flows {
		flows = append(flows, flow.fansOutTo()...)
	}
	return flows
}

func (p *Plan) narrow(share Share) {
	if share == Whole {
		return
	}
	next := []*Flow{p.Entry}
	if share == OnlyItems {
		next = p.itemFlows()
	}
	p.here = map[*Flow]bool{}
	for len(next) > 0 {
		flow := next[0]
		if next = next[1:]; p.here[flow] {
			continue
		}
		p.here[flow] = true
		next = append(next, flow.Calls()...)
		if share == OnlyItems { // a FANOUT inside an item stays on its worker
			next = append(next, flow.fansOutTo()...)
		}
	}
}
