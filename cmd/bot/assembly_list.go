package main

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/inspect"
	"bot/internal/readout"
	"bot/internal/runindex"
	"bot/internal/shelf"
)

func init() { register("assembly", assemblyListCommand) }

const usualAssemblyFields = "name,kind,source,updated,target,broken"

func assemblyListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show the home's installed and linked assemblies",
		Example: "  bot assembly list\n  bot assembly list --fields name,hash --json",
	}
	asked := cmd.Flags().String("fields", usualAssemblyFields, "show these `FIELD,...`; there is also hash")
	paging := cli.PagingFlags(cmd, cli.DefaultLimit, cli.MaxLimit)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		fields, err := runindex.ChooseFields("an assembly", *asked, strings.Split(usualAssemblyFields+",hash", ","))
		if err != nil {
			return err
		}
		h, err := cli.Home(cmd)
		if err != nil {
			return err
		}
		all, err := shelf.List(h)
		if err != nil {
			return err
		}
		if len(all) == 0 {
			return noAssemblies(h.Dir)
		}
		page, next, err := shelf.Page(all, paging.After, paging.Limit)
		if err != nil {
			return err
		}
		listing := newListing(paging.Limit, len(page), next, nil)
		listing.Summary.Matched = new(len(all))
		rows := make([]runindex.Projection, len(page))
		for i, entry := range page {
			rows[i] = runindex.ProjectOne(assemblyRow{entry}, fields)
		}
		return answerPage(cmd, rows, listing, func(w io.Writer) { printAssemblies(w, page, fields) })
	}
	return cmd
}

func noAssemblies(homeDir string) error {
	return failure.NotFound("selection-empty", "the home %s has no assemblies; add one with `bot assembly install` or `bot assembly link`", homeDir)
}

type assemblyRow struct{ shelf.Entry }

// usualRow is an entry as a listing gives it.
func usualRow(entry shelf.Entry) runindex.Projection {
	return runindex.ProjectOne(assemblyRow{entry}, strings.Split(usualAssemblyFields, ","))
}

// Field is the value of a field as a document gives it.
func (row assemblyRow) Field(name string) any {
	if name == "broken" {
		return row.Broken
	}
	return inspect.Optional(row.cell(name))
}

func (row assemblyRow) cell(field string) string {
	switch field {
	case "name":
		return row.Name
	case "kind":
		return row.Kind
	case "source":
		return row.Source()
	case "updated":
		return row.Updated
	case "target":
		return row.Target
	case "hash":
		return row.Hash()
	}
	if row.Broken {
		return "broken"
	}
	return ""
}

func printAssemblies(w io.Writer, entries []shelf.Entry, fields []string) {
	headings := slices.Clone(fields)
	for i := range headings {
		headings[i] = strings.ToUpper(headings[i])
	}
	table := readout.NewTable(headings...)
	for _, entry := range entries {
		cells := make([]string, len(fields))
		for i, field := range fields {
			cells[i] = assemblyRow{entry}.cell(field)
		}
		table.Row(cells...)
	}
	table.Print(w)
}
