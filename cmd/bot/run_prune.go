package main

import (
	"io"
	"math"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/prune"
	"bot/internal/readout"
	"bot/internal/runindex"
)

func init() { register("run", runPruneCommand) }

const usualPruneAge = "30d"

func runPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune [RUN...]",
		Short: "Remove old runs and their scratch",
		Long: `Remove old runs and their scratch. Without --yes it only shows what it would remove.

A run goes if it meets every rule given; with none, if it is over 30 days old.
A run stays if it is live, if its processes may be, or if a resume that has not
succeeded may need its work.`,
		Example: `  bot run prune
  bot run prune --older-than 7d --keep 100 --yes
  bot run prune 2027-01-02T14-22-08-a3f9 --yes`,
		Args: cobra.ArbitraryArgs,
	}
	before, keep := &moment{}, 0
	cmd.Flags().Var(before, "older-than", "only runs started before `WHEN`: a span such as 7d, a date or a time")
	cmd.Flags().Var(cli.Number(&keep, 0, math.MaxInt32), "keep", "spare the newest `N` runs")
	yes := cmd.Flags().Bool("yes", false, "remove them")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := cli.Home(cmd)
		if err == nil && len(args) == 0 && !cmd.Flags().Changed("keep") && before.typed == "" {
			err = before.Set(usualPruneAge)
		}
		names := make([]string, len(args))
		for i := 0; err == nil && i < len(args); i++ {
			names[i], err = h.Find(args[i])
		}
		if err != nil {
			return err
		}
		rules := prune.Rules{Names: names, Keep: keep}
		if before.typed != "" {
			rules.Before = &before.Time
		}
		plan, err := prune.Make(h, rules)
		if err == nil && *yes {
			err = plan.Apply()
		}
		if err != nil {
			return err
		}
		data := struct {
			Removed bool                  `json:"removed"`
			Runs    []runindex.Projection `json:"runs"`
			Kept    []prune.Kept          `json:"kept"`
			Scratch []string              `json:"scratch"`
			Handles []string              `json:"handles"`
			Sockets []string              `json:"sockets"`
		}{*yes, runindex.Project(plan.Runs, runindex.Fields()), plan.Kept, plan.Scratch, plan.Handles, plan.Sockets}
		return answer(cmd, data, func(w io.Writer) { readout.Pruned(w, plan, *yes) })
	}
	return cmd
}
