package launch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bot/assembly"
	"bot/internal/failure"
	"bot/internal/record"
	"bot/internal/resume"
)

// The values of Resumption.Carry. With "", the donor and the flow decide.
const (
	CarryPrefix = "prefix"
	CarryAll    = "all"
)

// Resumption is what to take from an earlier run.
type Resumption struct {
	Donor         *resume.Donor
	Carry         string
	Redo          []string
	AcceptChanges bool
}

// Resume reads a run that continues a donor, whose workspace and slots stand
// where inv gives none.
func Resume(inv assembly.Invocation, from Resumption, o Options) (*Run, error) {
	donor, start := from.Donor, from.Donor.Start
	if start.ModelSource == scripted && o.Script == "" {
		return nil, failure.Request("option-required", "the run %s played a script, so a resume must not call a provider; add --script PATH", donor.Name)
	}
	asked, err := donor.Request()
	if err != nil {
		return nil, err
	}
	r, err := read(inherit(inv, start), o)
	if err != nil {
		return nil, err
	}
	if r.Plan.Hash != start.AssemblyHash && !from.AcceptChanges {
		return nil, changedAssembly(donor, r.Plan)
	}
	r.Donor, r.request, r.Choice = donor.Name, asked, resume.Choice{All: from.Carry == CarryAll, Redo: from.Redo}
	if from.Carry == "" {
		r.Choice.All = len(from.Redo) > 0 || o.trial() || donor.CarriesAll() || resume.CarriesAllByDefault(r.Plan.Entry)
	}
	if start.Worktree != nil {
		r.donorTrees = &record.Summary{Start: start, Saved: donor.Saved}
		if r.lastInTree, err = donor.LastInTree(r.Home); err != nil {
			return nil, err
		}
	}
	r.carry, err = resume.Prepare(r.Home, donor, r.Plan.Entry, r.Choice)
	return r, err
}

// noteEmptyTmp warns that stages which share a $TMP will not find there what the
// carried ones left.
func (r *Run) noteEmptyTmp() {
	flow := r.Plan.Entry
	if flow.SharedTmp && len(r.carry.Step(0).Copies) > 0 && len(r.carry.Steps) < len(flow.Steps) {
		r.Notify("the flow's $TMP starts empty; if a stage needs what a carried one left there, resume with --redo and that step's name")
	}
}

func inherit(inv assembly.Invocation, start *record.RunStart) assembly.Invocation {
	if start.Worktree != nil {
		inv.In = cmp.Or(inv.In, start.Worktree.Workspace)
	}
	inv.In = cmp.Or(inv.In, start.Workdir)
	declared := assembly.DeclaredSlots(inv)
	for _, slot := range start.Slots {
		if slices.Contains(declared, slot.Name) && !slices.ContainsFunc(inv.Flags, func(given assembly.Flag) bool { return given.Name == slot.Name }) {
			inv.Flags = append(inv.Flags, assembly.Flag(slot))
		}
	}
	return inv
}

func changedAssembly(donor *resume.Donor, plan *assembly.Plan) error {
	const most = 5 // a refusal's message is cut at 512 bytes
	message := "The assembly has changed since run " + donor.Name + ". Add --accept-changes to carry the finished work anyway, or undo the change"
	if changes := donor.Changes(plan); len(changes) > 0 {
		message += ": " + strings.Join(changes[:min(len(changes), most)], ", ")
		if len(changes) > most {
			message += fmt.Sprintf(" and %d more", len(changes)-most)
		}
	}
	return assembly.Refusals{{Code: assembly.RequestInvalid, Path: plan.Name, Message: message + "."}}
}
