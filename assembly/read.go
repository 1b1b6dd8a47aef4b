package assembly

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// reader holds the state of one Read.
type reader struct {
	faults
	inv    Invocation
	plan   *Plan
	dir    string // where the files are while they are read
	caller *callerRungs
	root   surroundings

	unread  []string // files that need only hashing
	fanouts []*Fanout
	schemas map[[2]string]compiled

	entries   int
	textBytes int64
	overLimit bool
}

// Read reads an assembly as a run would. It changes nothing, and gives either a
// plan or every fault that does not merely follow from another.
func Read(inv Invocation) (*Plan, Refusals) { return readWith(inv, (*reader).readAll) }

// Survey reads an assembly for what it is anywhere: it needs no slot, workspace
// or intelligence, and its plan is not for running. Of inv it uses only what
// locates the target.
func Survey(inv Invocation) (*Plan, Refusals) { return readWith(inv, (*reader).survey) }

func readWith(inv Invocation, read func(*reader)) (*Plan, Refusals) {
	r := &reader{
		faults:  faults{portable: inv.Portable},
		inv:     inv,
		plan:    &Plan{TmpMaxBytes: defaultTmpMaxBytes},
		schemas: map[[2]string]compiled{},
	}
	if read(r); len(r.list) > 0 {
		return nil, r.list
	}
	return r.plan, nil
}

func (r *reader) readAll() {
	command, otherFlags := r.command()
	task, resolvable := r.task()
	hasWorkspace := r.workspace()
	r.caller = &callerRungs{command.over(task), r.config(r.inv.Home, r.inv.CallerDir)}
	if target, ok := r.locate(r.inv); ok {
		r.within(target, func() { r.resolve(target, otherFlags, resolvable, hasWorkspace) })
	}
}

func (r *reader) survey() {
	r.caller = &callerRungs{config: &Config{}}
	target, ok := r.locate(r.inv)
	if !ok {
		return
	}
	r.within(target, func() {
		if _, flows := r.tree(); flows != nil {
			r.enter(target.flow, flows)
		}
	})
}

// resolve reads the tree and holds it against what the caller supplies.
func (r *reader) resolve(target target, otherFlags []Flag, resolvable, hasWorkspace bool) {
	earlier := len(r.list)
	manifest, flows := r.tree()
	resolvable = resolvable && len(r.list) == earlier
	if manifest.readable && !r.supplySlots(otherFlags, manifest.slots) {
		resolvable = false
	}
	if flows == nil || !r.enter(target.flow, flows) {
		return
	}
	r.plan.narrow(r.inv.Share)
	if hasWorkspace {
		r.checkWorkdirs()
	}
	if resolvable {
		r.checkIntelligences()
		r.checkInputs()
	}
}

// enter settles where the run starts and which flows it can reach.
func (r *reader) enter(name string, flows map[string]*Flow) bool {
	if name == "" {
		r.plan.Entry = r.assemblyFlow(flows)
		r.plan.Flows = reach(r.plan.Entry)
		return true
	}
	entry := flows[name]
	if entry == nil {
		r.refuseFlow(name, slices.Sorted(maps.Keys(flows)))
		return false
	}
	r.plan.Entry, r.plan.Flows = entry, append([]*Flow{entry}, reach(entry)...)
	return true
}

func (r *reader) refuseFlow(name string, known []string) {
	path := "flows/" + name
	if r.overLimit || slices.ContainsFunc(r.list, func(earlier Refusal) bool { return earlier.Path == path }) {
		return
	}
	hint := r.didYouMean(name, func() []string { return known })
	switch {
	case r.root.subflows.flows[name] != nil:
		hint = " A subflow is called by an agent or a FANOUT, not run by name."
	case hint == "" && len(known) > 0:
		hint = " It has " + brief(strings.Join(known, ", ")) + "."
	}
	r.refuse(FlowUnknown, path, "Name a flow that the assembly has.%s", hint)
}

// assemblyFlow wraps the assembly agent, which may call every flow and root subflow.
func (r *reader) assemblyFlow(flows map[string]*Flow) *Flow {
	s := r.root
	s.flow = &Flow{Document: assemblyFile}
	s.subflows = &flowScope{s.flow, flows, s.subflows}
	s.flow.Steps = Sequence{&Stage{Agent: r.agent(Step{"assembly", "assembly", assemblyFile}, s), Ext: ".txt"}}
	return s.flow
}

func (r *reader) checkWorkdirs() {
	for _, stage := range r.plan.StagesWithWorkdirs() {
		if dir := filepath.Join(r.plan.Workdir, stage.Workdir); !isFolder(dir) {
			r.refuse(PathMissing, stage.Workdir, "Create the folder %s, the workdir of %s, or choose another workspace with --in.", dir, stage.Document)
		}
	}
}

// StagesWithWorkdirs gives the stages that run here and name a workdir.
func (p *Plan) StagesWithWorkdirs() (stages []*Stage) {
	for _, flow := range p.Flows {
		for node := range flow.Steps.Nodes() {
			if stage, ok := node.(*Stage); ok && stage.Workdir != "" && p.runsHere(flow) {
				stages = append(stages, stage)
			}
		}
	}
	return stages
}

func (r *reader) checkIntelligences() {
	if r.inv.Scripted {
		return
	}
	config := r.caller.config
	for agent, options := range r.plan.Agents() {
		name := options.Intelligence.Value
		if options.Model.Rung != "" || config.broken[name] && name != defaultIntelligence {
			continue
		}
		file := configPath(r.inv.Home, r.inv.CallerDir)
		if config.unread || config.broken[name] {
			r.refuse(IntelligenceUnresolved, agent.Document, "Mend the fault in %s, which keeps the intelligence %s from being read.", file, brief(name))
			continue
		}
		define := "Define"
		if name == defaultIntelligence {
			define = "Run `bot init`, or define"
		}
		r.refuse(IntelligenceUnresolved, agent.Document, "%s the intelligence %s, with a model and a reasoning level, under intelligences in %s.%s",
			define, brief(name), file, r.didYouMean(name, config.Names))
	}
}

// seal finishes a plan that has no fault.
func (r *reader) seal() {
	r.hashUnread()
	r.plan.Config = r.caller.config
	files := r.plan.Files
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	r.plan.Hash = hashOf(files)
	for _, flow := range r.plan.Runnable() {
		for node := range flow.Steps.Nodes() {
			switch node := node.(type) {
			case *Stage:
				node.Skills = node.skills.flatten(files)
			case *Choose:
				node.Skills = node.skills.flatten(files)
			}
		}
	}
}
