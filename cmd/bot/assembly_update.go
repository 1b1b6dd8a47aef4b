package main

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/readout"
)

func init() { register("assembly", assemblyUpdateCommand) }

type updateOutcome struct {
	Name    string `json:"name"`
	Outcome string `json:"outcome"`
	Cause   string `json:"cause,omitempty"`
	Reason  string `json:"reason,omitempty"`

	exit int
}

func assemblyUpdateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "update [NAME]",
		Short: "Fetch installed assemblies again from their sources",
		Long: `Fetch an installed assembly again from its source, or with no name all of them.

The new copy replaces the old one, which is kept aside if it was edited. After a
failure the old copy stands. An assembly with a live run is not updated.`,
		Example: "  bot assembly update review\n  bot assembly update --json",
		Args:    cli.Args(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			outcomes, err := updateAssemblies(cmd, optionalArg(args, 0))
			if err != nil {
				return err
			}
			exit, table := 0, readout.NewTable("NAME", "OUTCOME", "REASON")
			for _, o := range outcomes {
				exit = cmp.Or(exit, o.exit)
				table.Row(o.Name, o.Outcome, o.Reason)
			}
			data := struct {
				Outcomes []updateOutcome `json:"outcomes"`
			}{outcomes}
			if err := answer(cmd, data, func(w io.Writer) { table.Print(w) }); err != nil || exit == 0 {
				return err
			}
			return cli.Status(exit)
		},
	}
}

// updateAssemblies fails for a named assembly. With no name, a failure is one outcome among the rest.
func updateAssemblies(cmd *cobra.Command, name string) (outcomes []updateOutcome, err error) {
	m, err := managerOf(cmd)
	if err != nil {
		return nil, err
	}
	entries, err := m.Updatable(name)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, noAssemblies(m.Home.Dir)
	}
	ctx, stop := cli.UntilSignalled(cmd)
	defer stop()
	for _, entry := range entries {
		changed, err := m.Update(ctx, entry)
		if err != nil && name != "" {
			return nil, err
		}
		outcomes = append(outcomes, outcomeOfUpdate(entry.Name, changed, err))
	}
	return outcomes, nil
}

func outcomeOfUpdate(name string, changed bool, err error) updateOutcome {
	switch {
	case err == nil && changed:
		return updateOutcome{Name: name, Outcome: "updated"}
	case err == nil:
		return updateOutcome{Name: name, Outcome: "unchanged"}
	}
	failed := failure.From(err)
	if refusals, ok := errors.AsType[assembly.Refusals](err); ok {
		failed = failure.Request("assembly-invalid", "%s", refusals[:1].Error())
	}
	return updateOutcome{name, "failed", failed.Cause, failed.Message, failed.Exit}
}
