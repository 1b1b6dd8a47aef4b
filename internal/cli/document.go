package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"bot/internal/failure"
	"bot/internal/jsonfile"
	"bot/internal/text"
)

const schemaVersion = 1

type document struct {
	SchemaVersion int    `json:"schemaVersion"`
	Kind          string `json:"kind"`
	Data          any    `json:"data"`
	*Listing
}

// Listing is what a paged document has beside its data.
type Listing struct {
	Page     Page    `json:"page"`
	Summary  Summary `json:"summary"`
	Warnings []any   `json:"warnings"`
}

// Page says where a list stopped.
type Page struct {
	Limit    int     `json:"limit"`
	Next     *string `json:"next"`    // the cursor for --after, or nil on the last page
	Through  *string `json:"through"` // the newest entry that the listing covers
	Complete bool    `json:"complete"`
}

// Summary counts a list.
type Summary struct {
	Returned        int  `json:"returned"`
	Matched         *int `json:"matched"` // nil if the rest was not counted
	WarningCount    int  `json:"warningCount"`
	WarningsOmitted int  `json:"warningsOmitted"`
}

// Encode returns a document as its line. Most commands want Document instead.
func Encode(kind string, data any) ([]byte, error) {
	return encodeLine(document{SchemaVersion: schemaVersion, Kind: kind, Data: data})
}

// Document prints a command's JSON result, whose kind comes from its name.
func Document(cmd *cobra.Command, data any) error { return Paged(cmd, data, nil) }

// List prints one page of rows, and counts them in the summary.
func List[Row any](cmd *cobra.Command, rows []Row, listing Listing) error {
	if rows == nil {
		rows = []Row{}
	}
	listing.Summary.Returned = len(rows)
	return Paged(cmd, rows, &listing)
}

// Paged prints a result that holds a page of rows somewhere in its data.
func Paged(cmd *cobra.Command, data any, listing *Listing) error {
	if listing != nil && listing.Warnings == nil {
		listing.Warnings = []any{}
	}
	line, err := encodeLine(document{schemaVersion, "bot." + operation(cmd), data, listing})
	if err == nil {
		_, err = cmd.OutOrStdout().Write(line)
	}
	return err
}

func encodeLine(v any) ([]byte, error) {
	line, err := jsonfile.Line(v)
	if err != nil {
		return nil, failure.Integrity("result-invalid", "encode the result: %w", err)
	}
	return text.InertJSON(line), nil
}

// The usual size of a page, and its bound.
const (
	DefaultLimit = 20
	MaxLimit     = 200
)

// Paging is the values of --limit and --after.
type Paging struct {
	Limit int
	After string
}

// PagingFlags gives cmd --limit and --after.
func PagingFlags(cmd *cobra.Command, usual, most int) *Paging {
	paging := &Paging{Limit: usual}
	cmd.Flags().Var(limit{&paging.Limit, most}, "limit", "show at most `N` rows, up to "+strconv.Itoa(most))
	cmd.Flags().StringVar(&paging.After, "after", "", "continue from the `CURSOR` that the last page gave")
	return paging
}

type limit struct {
	rows *int
	most int
}

func (l limit) Type() string   { return "int" }
func (l limit) String() string { return strconv.Itoa(*l.rows) }

func (l limit) Set(value string) error {
	rows, err := strconv.Atoi(value)
	if err != nil || rows < 1 || rows > l.most {
		return failure.Request("limit-invalid", "--limit cannot be %q; give a whole number from 1 to %d", value, l.most)
	}
	*l.rows = rows
	return nil
}
