package readout

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// nothing is what an empty cell shows.
const nothing = "-"

// Table is rows of cells in aligned columns.
type Table struct {
	rows   [][]string
	widths []int
	right  map[int]bool
}

// NewTable starts a table. A heading that ends in ">" aligns its column right.
func NewTable(headings ...string) *Table {
	t := &Table{right: map[int]bool{}}
	for i, heading := range headings {
		headings[i], t.right[i] = strings.CutSuffix(heading, ">")
	}
	if len(headings) > 0 {
		t.Row(headings...)
	}
	return t
}

// Row adds a row, and keeps the slice. An empty cell shows as a dash.
func (t *Table) Row(cells ...string) {
	for i, cell := range cells {
		if cells[i] = clip(cell, maxCell); cell == "" {
			cells[i] = nothing
		}
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cells[i]))
	}
	t.rows = append(t.rows, cells)
}

// Fact adds a labelled value, if there is one.
func (t *Table) Fact(label, value string) {
	if value != "" {
		t.Row(label, value)
	}
}

// Print writes the table.
func (t *Table) Print(w io.Writer) {
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", t.widths[i]-utf8.RuneCountInString(cell))
			if t.right[i] {
				cell, padding = padding+cell, ""
			}
			line.WriteString(cell + padding + "  ")
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}
