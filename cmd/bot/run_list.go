package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/inspect"
	"bot/internal/readout"
	"bot/internal/runindex"
)

func init() { register("run", runListCommand) }

func runListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List runs, newest first",
		Long: `List runs, newest first.

A + after the tokens marks a lower bound. A run whose record cannot be read is
listed with a state that says why.`,
		Example: `  bot run list
  bot run list --since 2h --state crashed --state incomplete
  bot run list --assembly review --cause exhausted --count
  bot run list --fields id,exit,tokens --json`,
	}
	filter, paging := takeRunFilter(cmd), cli.PagingFlags(cmd, cli.DefaultLimit, cli.MaxLimit)
	chosen := cmd.Flags().String("fields", "", "show these `FIELDS`, of "+strings.Join(runindex.AllFields(), ","))
	count := cmd.Flags().Bool("count", false, "print only the number of matching runs")
	cli.Exclude(cmd, "count", "fields", "limit", "after")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		selected, err := filter()
		if err != nil {
			return err
		}
		if *count {
			return countRuns(cmd, selected)
		}
		return listRuns(cmd, selected, paging, *chosen)
	}
	return cmd
}

func takeRunFilter(cmd *cobra.Command) func() (runindex.Filter, error) {
	since, until := &moment{}, &moment{dayEnd: true}
	cmd.Flags().Var(since, "since", "only runs started at or after `WHEN`: a time, a date, or a span such as 2h or 7d")
	cmd.Flags().Var(until, "until", "only runs started at or before `WHEN`")
	assemblies := cmd.Flags().StringArray("assembly", nil, "only runs of the assembly `NAME` (repeatable)")
	flows := cmd.Flags().StringArray("flow", nil, "only runs of the flow `NAME` (repeatable)")
	states := takeChoices(cmd, "state", "only runs in this `STATE`", inspect.StateNames())
	causes := takeChoices(cmd, "cause", "only runs that ended with this `CAUSE`", inspect.CauseNames())
	return func() (filter runindex.Filter, err error) {
		filter = runindex.Filter{Assemblies: runindex.AsRecorded(*assemblies), Flows: *flows, Since: since.Time, Until: until.Time}
		if !until.IsZero() && since.After(until.Time) {
			return filter, failure.Request("option-conflict", "--since %s is later than --until %s; swap them", since, until)
		}
		if filter.States, err = states(); err == nil {
			filter.Causes, err = causes()
		}
		return filter, err
	}
}

func countRuns(cmd *cobra.Command, filter runindex.Filter) error {
	h, err := cli.Home(cmd)
	if err != nil {
		return err
	}
	count, err := runindex.Count(h, filter)
	if err != nil {
		return err
	}
	listing := newListing(0, 0, "", nil)
	listing.Summary.Matched = &count
	return answerPage(cmd, []runindex.Projection{}, listing, func(w io.Writer) { fmt.Fprintln(w, count) })
}

func listRuns(cmd *cobra.Command, filter runindex.Filter, paging *cli.Paging, chosen string) error {
	h, err := cli.Home(cmd)
	fields, columns := runindex.Fields(), readout.RunColumns()
	if err == nil && chosen != "" {
		fields, err = runindex.ParseFields(chosen)
		columns = fields
	}
	if err != nil {
		return err
	}
	page, err := runindex.List(h, filter, paging.Limit, paging.After)
	if err != nil {
		return err
	}
	var warnings []warning
	for _, row := range page.Rows {
		if row.Problem != nil {
			warnings = append(warnings, warning{row.ID, string(row.State), row.Problem.Error()})
		}
	}
	listing := newListing(paging.Limit, len(page.Rows), page.Next, warnings)
	listing.Page.Through, listing.Summary.Matched = inspect.Optional(page.Through), page.Matched
	return answerPage(cmd, runindex.Project(page.Rows, fields), listing, func(w io.Writer) {
		if len(page.Rows) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "No runs found.")
			return
		}
		readout.Runs(w, page.Rows, columns)
	})
}
