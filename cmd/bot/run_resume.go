package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/home"
	"bot/internal/launch"
	"bot/internal/resume"
)

func init() { register("run", runResumeCommand) }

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
	options, flags := takeRunOptions(cmd), cmd.Flags()
	var from launch.Resumption
	flags.Lookup("in").Usage = "work in `DIR` (default: where RUN worked)"
	flags.Var(cli.OneOf(&from.Carry, "give prefix or all", launch.CarryPrefix, launch.CarryAll), "carry", "`WHAT` to take over: prefix (the leading plain stages) or all (containers and items too)")
	flags.StringSliceVar(&from.Redo, "redo", nil, "run these items or root stages again, as `ID,...`")
	flags.BoolVar(&from.AcceptChanges, "accept-changes", false, "carry finished work although the assembly has changed")
	offerValues(cmd, "carry", launch.CarryPrefix, launch.CarryAll)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inv, err := parseResumed(cmd, args, func(h home.Home, run string) (string, error) {
			donor, err := resume.Open(h, run)
			if err != nil {
				return "", err
			}
			from.Donor = donor
			return donor.Target(), nil
		})
		if err == nil {
			err = adoptLadder(&inv, from.Donor)
		}
		if err == nil {
			err = cmp.Or(adoptFlags(flags, from.Donor.Start.Flags), options.settle(flags))
		}
		if err != nil {
			return err
		}
		run, err := launch.Resume(inv.Invocation, from, options.Options)
		if err != nil {
			return err
		}
		mentionSuccessor(cmd, inv.home, from.Donor)
		from.Donor = nil // a large record need not stay in memory
		return options.execute(cmd, inv, run)
	}
	return cmd
}

// adoptLadder keeps the donor's intelligence, and refuses any other command rung.
func adoptLadder(inv *invocation, donor *resume.Donor) error {
	for _, flag := range inv.Flags {
		switch {
		case flag.Name == "intelligence":
			return refusal(assembly.KeyUnknown, "--intelligence", "A resume keeps the intelligence that the run was given. To change its model, edit that row in the home's config.yaml.")
		case isLadder(flag.Name):
			return refusal(assembly.KeyUnknown, "--"+flag.Name, "A resume reads "+flag.Name+" from the assembly and the home. Set it in the home's config.yaml, or in the assembly and add --accept-changes.")
		}
	}
	if name := donor.Intelligence(); name != "" {
		inv.Flags = append(inv.Flags, assembly.Flag{Name: "intelligence", Value: name})
	}
	return nil
}

// mentionSuccessor warns someone at a terminal who has recalled an old command.
// Branching twice from one donor is allowed.
func mentionSuccessor(cmd *cobra.Command, h home.Home, donor *resume.Donor) {
	if cli.JSON(cmd) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return
	}
	if later := donor.Successor(h); later != "" {
		warnf(cmd, "%s already continues this run, and its work is not carried. To keep that work, stop this run and resume that one.", later)
	}
}
