package assembly

import "path"

// Bounds on a FANOUT, and the tighter one of the public format.
const (
	MaxFanoutItems    = 100_000
	MaxFanoutWidth    = 4096
	publicFanoutBound = 32
)

// FailedFile is the list of failed items that follows a FANOUT with max-failed above 0.
const FailedFile = "_failed.json"

func (r *reader) fanout(step Step, dir *folder, s surroundings) *Fanout {
	fanout := &Fanout{Step: step, MinItems: 1, subflows: s.subflows}
	r.refuseChecks(dir)
	for _, e := range dir.entries {
		r.refuse(EntryUnknown, e.path, "Move or remove this: a FANOUT's folder holds only FANOUT.md. The work for each item goes in its subflow.")
	}
	doc := r.document(step.Document)
	if doc == nil {
		return fanout
	}
	r.refuseBody(step, doc)
	mostItems, widest := int64(MaxFanoutItems), int64(MaxFanoutWidth)
	if r.portable {
		mostItems, widest = publicFanoutBound, publicFanoutBound
	}
	keys := []key{
		{name: "items", required: true, read: line(&fanout.Items)},
		{name: "subflow", required: true, read: line(&fanout.SubflowName)},
		{name: "width", required: true, read: integer(&fanout.Width, 1, widest)},
		{name: "max-items", required: true, read: integer(&fanout.MaxItems, 1, mostItems)},
		{name: "min-items", ours: true, read: integer(&fanout.MinItems, 0, mostItems)},
		{name: "max-failed", ours: true, read: integer(&fanout.MaxFailed, 0, mostItems)},
	}
	r.keys(step.Document, doc.Front, keys...)
	fanout.Extended = fanout.MaxItems > publicFanoutBound
	for _, k := range keys {
		value, given := doc.Front.Get(k.name)
		fanout.Extended = fanout.Extended || given && k.ours
		if n := map[string]int{"width": fanout.Width, "min-items": fanout.MinItems}[k.name]; fanout.MaxItems > 0 && n > fanout.MaxItems {
			r.refuse(ValueInvalid, step.Document, "Line %d: Lower %s to at most max-items, which is %d.", value.Line, k.name, fanout.MaxItems)
		}
	}
	if fanout.SubflowName != "" {
		r.fanouts = append(r.fanouts, fanout)
	}
	return fanout
}

// checkNeighbours passes over a neighbour that was itself refused.
func (r *reader) checkNeighbours(fanout *Fanout, before, after Sequence) {
	dir := path.Dir(fanout.Document)
	if len(before) == 0 || before[len(before)-1] != nil {
		if lister := before.Last(); lister == nil || lister.Ext != ".json" {
			r.refuse(ValueInvalid, dir, "Put a plain stage with a schema.json straight before this FANOUT, to write its list.")
		}
	}
	if len(after) == 0 || after[0] != nil && after[:1].Last() == nil {
		r.refuse(ValueInvalid, dir, "Put a plain stage straight after this FANOUT, to take the items' outputs.")
	}
}

// checkSubflow runs once every scope is known.
func (r *reader) checkSubflow(fanout *Fanout) {
	dir, name, flow := path.Dir(fanout.Document), brief(fanout.SubflowName), fanout.subflows.owner
	switch {
	case fanout.Subflow(RootDepth) == nil:
		r.refuse(ValueInvalid, dir, "Add subflows/%s/ to this flow or to the root, or set subflow to one that is there.%s", name,
			r.didYouMean(name, func() []string { return append(fanout.subflows.names(), r.root.subflows.names()...) }))
	case fanout.MinItems > 0 && fanout.Subflow(Depth{Self: flow.MaxDepth}) == nil:
		r.refuse(ValueInvalid, dir, "Add subflows/%s/ for the items to run at max-depth, where this flow can no longer call itself.", name)
	}
}
