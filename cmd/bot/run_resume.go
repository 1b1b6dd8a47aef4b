package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/record"
	"bot/internal/resume"
	"bot/internal/text"
)

func init() { register("run", runResumeCommand) }

// resumption is one `bot run resume`.
type resumption struct {
	carry         carryMode
	redo          []string
	acceptChanges bool

	donor *resume.Donor
}

func runResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Start a new run from the finished work of an earlier one",
		Long: `Start a new run from the finished work of an earlier one.

RUN is a run's name, the start of one, or "last". It is never changed.
The new run keeps its request, workspace, slots, intelligence and run-wide
options. Give --in, a slot or an option again to replace it.`,
		Example: `  bot run resume last
  bot run resume 2027-01-02T14-22 --carry all --redo invoice-17,invoice-40
  bot run resume last --accept-changes --try-items 5`,
	}
	takeInvocation(cmd)
	options, r := takeRunOptions(cmd), new(resumption)
	flags := cmd.Flags()
	flags.Lookup("in").Usage = "work in `DIR` (default: where RUN worked)"
	flags.Var(&r.carry, "carry", "`WHAT` to take over: prefix (the leading plain stages) or all (containers and items too)")
	flags.StringSliceVar(&r.redo, "redo", nil, "run these items or root stages again, as `ID,...`")
	flags.BoolVar(&r.acceptChanges, "accept-changes", false, "carry finished work although the assembly has changed")
	_ = cmd.RegisterFlagCompletionFunc("carry", cobra.FixedCompletions([]string{"prefix", "all"}, cobra.ShellCompDirectiveNoFileComp)) // declared just above
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		l := launch{cmd: cmd, options: options}
		var err error
		if l.inv, _, err = parseResumed(cmd, args, r.targetOf); err != nil {
			return err
		}
		if err := r.prepare(&l); err != nil {
			return err
		}
		r.mentionSuccessor(cmd, l.inv.home)
		r.donor = nil // a large record need not stay in memory
		return l.run()
	}
	return cmd
}

func (r *resumption) targetOf(h home.Home, run string) (string, error) {
	donor, err := resume.Open(h, run)
	if err != nil {
		return "", err
	}
	r.donor = donor
	return donor.Target(), nil
}

func (r *resumption) prepare(l *launch) (err error) {
	donor := r.donor
	if err := r.inherit(l); err != nil {
		return err
	}
	if l.request, err = donor.Request(); err != nil {
		return err
	}
	l.inv.Share = l.options.fleet.share()
	var refusals assembly.Refusals
	if l.plan, refusals = assembly.Read(l.inv.Invocation); len(refusals) > 0 {
		return refusals
	}
	if l.plan.Hash != donor.Start.AssemblyHash && !r.acceptChanges {
		return changedAssembly(donor, l.plan)
	}
	choice := resume.Choice{All: r.carry == "all", Redo: r.redo}
	if r.carry == "" {
		choice.All = len(r.redo) > 0 || l.options.tryItems.given || donor.CarriesAll() || resume.CarriesAllByDefault(l.plan.Entry)
	}
	l.donor, l.choice = donor.Name, choice
	l.carry, err = resume.Prepare(l.inv.home, donor, l.plan.Entry, choice)
	return err
}

// inherit fills in what the command line leaves to the donor.
func (r *resumption) inherit(l *launch) error {
	start, inv := r.donor.Start, &l.inv
	for _, flag := range inv.Flags {
		switch {
		case flag.Name == "intelligence":
			return refusal(assembly.KeyUnknown, "--intelligence", "A resume keeps the intelligence that the run was given. To change its model, edit that row in the home's config.yaml.")
		case isLadder(flag.Name):
			return refusal(assembly.KeyUnknown, "--"+flag.Name, "A resume reads "+flag.Name+" from the assembly and the home. Set it in the home's config.yaml, or in the assembly and add --accept-changes.")
		}
	}
	if inv.Scripted = l.options.script != ""; start.ModelSource == "scripted" && !inv.Scripted {
		return failure.Request("option-required", "the run %s played a script, so a resume must not call a provider; add --script PATH", r.donor.Name)
	}
	if start.Worktree != nil {
		inv.In, l.donorTrees = cmp.Or(inv.In, start.Worktree.Workspace), &record.Summary{Start: start, Saved: r.donor.Saved}
	}
	inv.In = cmp.Or(inv.In, start.Workdir)
	if name := r.donor.Intelligence(); name != "" {
		inv.Flags = append(inv.Flags, assembly.Flag{Name: "intelligence", Value: name})
	}
	declared := assembly.DeclaredSlots(inv.Invocation)
	for _, slot := range start.Slots {
		if slices.Contains(declared, slot.Name) && !slices.ContainsFunc(inv.Flags, func(given assembly.Flag) bool { return given.Name == slot.Name }) {
			inv.Flags = append(inv.Flags, assembly.Flag(slot))
		}
	}
	return adoptFlags(l.cmd.Flags(), start.Flags)
}

// mentionSuccessor warns someone at a terminal who has recalled an old command.
// Branching twice from one donor is allowed.
func (r *resumption) mentionSuccessor(cmd *cobra.Command, h home.Home) {
	if cli.JSON(cmd) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return
	}
	if later := r.donor.Successor(h); later != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), text.Inert("bot: "+later+" already continues this run, and its work is not carried. To keep that work, stop this run and resume that one."))
	}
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
	return refusal(assembly.RequestInvalid, plan.Name, message+".")
}

type carryMode string

func (m *carryMode) Type() string   { return "string" }
func (m *carryMode) String() string { return string(*m) }

func (m *carryMode) Set(typed string) error {
	if typed != "prefix" && typed != "all" {
		return errors.New("give prefix or all")
	}
	*m = carryMode(typed)
	return nil
}
