package inspect

import (
	"io/fs"
	"iter"
	"path"
	"strings"

	"bot/internal/record"
)

// usage is FamilyUsage with the items that have not ended.
func (r *Run) usage() (total record.Usage, partial bool) {
	total, partial = FamilyUsage(r.Dir(), r.Child, r.Fold)
	for fanout, item := range itemsOf(r.Fanouts) {
		if item.State == record.ItemRunning && !r.Complete() && r.Start.Seq != 0 {
			total = total.Plus(r.itemUsage(fanout, item))
		}
	}
	return total, partial
}

// itemUsage asks the item's own record if its parent has no total for it yet.
func (r *Run) itemUsage(fanout *record.Fanout, item *record.Item) record.Usage {
	if item.State != record.ItemRunning {
		return record.Usage{Tokens: record.Tokens{Total: item.Tokens}, CostUSD: item.Cost}
	}
	dir := fanout.Dir(item)
	used, known := r.inFlight[r.path(dir)]
	if !known {
		child, _ := r.load(dir) // one that cannot be read counts as far as it can
		used, _ = child.usage()
		r.inFlight[r.path(dir)] = used
	}
	return used
}

// FamilyUsage is what the run in a directory and all beneath it used, given its
// fold. It opens a child only if the parent's record lacks its total.
func FamilyUsage(runDir, child string, fold *record.Fold) (total record.Usage, partial bool) {
	total, partial = fold.Usage()
	switch {
	case fold.Start == nil, fold.End != nil && (fold.End.Seq != 0 || fold.End.Usage != record.Usage{}):
		return total, partial
	case fold.Start.Seq == 0: // another runtime's, whose items report no tokens
		total, partial = fold.Own, fold.Unsettled()
	}
	seen := map[string]bool{}
	for dir := range unsummedChildren(runDir, child, fold) {
		if seen[dir] || !strings.HasPrefix(dir, "stages/") || !fs.ValidPath(dir) {
			partial = true
			continue
		}
		seen[dir], dir = true, path.Join(child, dir)
		inner, err := record.Load(runDir, dir)
		used, short := FamilyUsage(runDir, dir, inner)
		total, partial = total.Plus(used), partial || short || err != nil
	}
	return total, partial
}

// TokensStatus says whether a count of tokens is the whole or a lower bound.
func TokensStatus(partial bool) string {
	if partial {
		return "partial"
	}
	return "complete"
}

// unsummedChildren yields the children whose tokens an unfinished record, or
// another runtime's, does not hold.
func unsummedChildren(runDir, child string, fold *record.Fold) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir, item := range children(runDir, child, fold) {
			if (item == nil || fold.Start.Seq == 0 && item.CarriedFrom == "") && !yield(dir) {
				return
			}
		}
	}
}
