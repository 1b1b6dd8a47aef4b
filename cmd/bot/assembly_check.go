package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/assembly/outline"
	"bot/internal/cli"
	"bot/internal/cursor"
	"bot/internal/failure"
	"bot/internal/mcp"
	"bot/internal/text"
)

func init() { register("assembly", assemblyCheckCommand) }

type checkResult struct {
	Target string         `json:"target"`
	Hash   string         `json:"hash"`
	Stages []assembly.Row `json:"stages"`
}

func assemblyCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check ASSEMBLY[/FLOW] [REQUEST | @FILE]",
		Short: "Show what a run would do, or every reason it would be refused",
		Long: "Reads an assembly exactly as a run would, and changes nothing. It needs no credential\n" +
			"and calls no model. Give each declared slot as --NAME PATH.",
		Example: "  bot assembly check ./review/change\n  bot assembly check review --portable --json",
	}
	takeInvocation(cmd)
	takeLadder(cmd)
	portable := cmd.Flags().Bool("portable", false, "refuse whatever the public format does not have")
	paging := cli.PagingFlags(cmd, 0, cli.MaxLimit)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inv, err := parseInvocation(cmd, args)
		if err != nil {
			return err
		}
		inv.Portable = *portable
		plan, refusals := assembly.Read(inv.Invocation)
		if refusals != nil {
			return refusals
		}
		if err := mcp.Load(inv.home.Dir).Check(plan); err != nil {
			return err
		}
		rows, listing, err := pageOfRows(plan, *paging)
		if err != nil {
			return err
		}
		result := checkResult{inv.Target, plan.Hash, rows}
		if cli.JSON(cmd) {
			return cli.Paged(cmd, result, listing)
		}
		return result.print(cmd.OutOrStdout(), listing.Page.Next)
	}
	return cmd
}

func (c checkResult) print(w io.Writer, next *string) error {
	more := ""
	if next != nil {
		more = "\nThere is more: continue with --after " + *next + "\n"
	}
	_, err := fmt.Fprintf(w, "%s is valid\nhash %s\n%s%s", text.Inert(c.Target), c.Hash, outline.Tree(c.Stages), more)
	return err
}

// checkPlace is where a page stopped, in the assembly as it was then.
type checkPlace struct {
	Hash string `json:"h"`
	Row  uint   `json:"r"`
}

func pageOfRows(plan *assembly.Plan, paging cli.Paging) ([]assembly.Row, *cli.Listing, error) {
	name, hash := cursor.Key("check", plan.Name, plan.Entry.Dir), cursor.Key(plan.Hash)
	place, err := cursor.Decode[checkPlace](name, paging.After)
	if err != nil {
		return nil, nil, err
	}
	if paging.After != "" && place.Hash != hash {
		return nil, nil, failure.New(failure.CursorConflict, "cursor-snapshot", "the assembly has changed since that page; start again without --after")
	}
	all := plan.Rows()
	start, end := int(min(place.Row, uint(len(all)))), len(all)
	listing := &cli.Listing{Page: cli.Page{Limit: len(all), Through: &plan.Hash}}
	if paging.Limit > 0 {
		listing.Page.Limit, end = paging.Limit, min(start+paging.Limit, end)
	}
	if listing.Page.Complete = end == len(all); !listing.Page.Complete {
		listing.Page.Next = new(cursor.Encode(name, checkPlace{hash, uint(end)}))
	}
	listing.Summary = cli.Summary{Returned: end - start, Matched: new(len(all))}
	return all[start:end], listing, nil
}
