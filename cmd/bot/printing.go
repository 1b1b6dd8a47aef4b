package main

import (
	"bufio"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/inspect"
	"bot/internal/text"
)

// How every command prints.

// answer prints a result as its document, or for a person.
func answer(cmd *cobra.Command, data any, human func(io.Writer)) error {
	return answerPage(cmd, data, nil, human)
}

// answerPage is answer for one page of a listing. A person is told of warnings
// and of the next page on standard error.
func answerPage(cmd *cobra.Command, data any, listing *cli.Listing, human func(io.Writer)) error {
	if cli.JSON(cmd) {
		return cli.Paged(cmd, data, listing)
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	human(out)
	if err := out.Flush(); err != nil || listing == nil {
		return err
	}
	for _, w := range listing.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "bot: "+text.Inert(fmt.Sprint(w)))
	}
	if omitted := listing.Summary.WarningsOmitted; omitted > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "bot: and %d more like these\n", omitted)
	}
	if next := listing.Page.Next; next != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "There is more; continue with --after "+*next)
	}
	return nil
}

// answerRows is answer for the page at an offset in all the rows.
func answerRows[Row any](cmd *cobra.Command, all []Row, offset cli.Offset, noun string, human func(io.Writer, []Row)) error {
	rows, listing := cli.PageOf(all, offset)
	if cli.JSON(cmd) {
		return cli.List(cmd, rows, listing)
	}
	w := cmd.OutOrStdout()
	human(w, rows)
	sayf(w, "Showing %d of %d %s.", len(rows), len(all), noun)
	if next := listing.Page.Next; next != nil {
		sayf(w, "Continue with --offset %s", *next)
	}
	return nil
}

// conclude is answer in one sentence.
func conclude(cmd *cobra.Command, data any, format string, args ...any) error {
	return answer(cmd, data, func(w io.Writer) { sayf(w, format, args...) })
}

// warnf tells a person, but not a program that asked for JSON.
func warnf(cmd *cobra.Command, format string, args ...any) {
	if !cli.JSON(cmd) {
		sayf(cmd.ErrOrStderr(), "bot: "+format, args...)
	}
}

// sayf prints one line that may hold anyone's text.
func sayf(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, text.Inert(fmt.Sprintf(format, args...)))
}

const maxWarnings = 20

// warning is something that a listing could not read.
type warning struct {
	Run     string `json:"run"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (w warning) String() string { return w.Run + ": " + w.Message }

func newListing(limit, returned int, next string, warnings []warning) *cli.Listing {
	listing := &cli.Listing{
		Page:    cli.Page{Limit: limit, Next: inspect.Optional(next), Complete: next == ""},
		Summary: cli.Summary{Returned: returned, WarningCount: len(warnings), WarningsOmitted: max(len(warnings)-maxWarnings, 0)},
	}
	for _, w := range warnings[:min(len(warnings), maxWarnings)] {
		listing.Warnings = append(listing.Warnings, w)
	}
	return listing
}
