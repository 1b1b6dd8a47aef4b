package cli

import (
	"math"
	"strconv"

	"github.com/spf13/cobra"
)

// Offset is the values of --offset and --limit, for a list that is known whole.
type Offset struct {
	Skip, Limit int
}

// OffsetFlags gives cmd --offset and --limit.
func OffsetFlags(cmd *cobra.Command, usual int) *Offset {
	offset := &Offset{Limit: usual}
	cmd.Flags().Var(Number(&offset.Skip, 0, math.MaxInt32), "offset", "skip the first `N` rows")
	cmd.Flags().Var(limit{&offset.Limit, MaxLimit}, "limit", "show at most `N` rows, up to "+strconv.Itoa(MaxLimit))
	return offset
}

// PageOf cuts a page from all the rows. The page's Next is an offset.
func PageOf[Row any](all []Row, offset Offset) ([]Row, Listing) {
	start := min(offset.Skip, len(all))
	end := min(start+offset.Limit, len(all))
	listing := Listing{Page: Page{Limit: offset.Limit, Complete: end == len(all)}, Summary: Summary{Matched: new(len(all))}}
	if !listing.Page.Complete {
		listing.Page.Next = new(strconv.Itoa(end))
	}
	return all[start:end], listing
}
