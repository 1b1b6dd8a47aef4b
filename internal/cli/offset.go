package cli

import (
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"bot/internal/failure"
)

// Offset is the values of --offset and --limit, for a list that is known whole.
type Offset struct {
	Skip  uint
	Limit int
}

// OffsetFlags gives cmd --offset and --limit.
func OffsetFlags(cmd *cobra.Command, usual int) *Offset {
	offset := &Offset{Limit: usual}
	cmd.Flags().Var(skip{&offset.Skip}, "offset", "skip the first `N` rows")
	cmd.Flags().Var(limit{&offset.Limit, MaxLimit}, "limit", "show at most `N` rows, up to "+strconv.Itoa(MaxLimit))
	return offset
}

type skip struct{ rows *uint }

func (s skip) Type() string   { return "uint" }
func (s skip) String() string { return strconv.Itoa(int(*s.rows)) }

func (s skip) Set(value string) error {
	rows, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return failure.Request("value-invalid", "--offset cannot be %q; give a whole number from 0 to %d", value, math.MaxInt32)
	}
	*s.rows = uint(rows)
	return nil
}

// PageOf cuts a page from all the rows. The page's Next is an offset.
func PageOf[Row any](all []Row, offset Offset) ([]Row, Listing) {
	start := int(min(offset.Skip, uint(len(all))))
	end := min(start+offset.Limit, len(all))
	listing := Listing{Page: Page{Limit: offset.Limit, Complete: end == len(all)}, Summary: Summary{Matched: new(len(all))}}
	if !listing.Page.Complete {
		listing.Page.Next = new(strconv.Itoa(end))
	}
	return all[start:end], listing
}
