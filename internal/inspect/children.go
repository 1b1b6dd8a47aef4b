package inspect

import (
	"iter"
	"strings"

	"bot/internal/failure"
	"bot/internal/record"
)

// children yields the directory of each child that has begun, and its item if it
// is a FANOUT's. The fold is of the record in runDir, or in its child.
func children(runDir, child string, fold *record.Fold) iter.Seq2[string, *record.Item] {
	return func(yield func(string, *record.Item) bool) {
		for _, call := range fold.Calls {
			if call.Child != "" && !yield(call.Child, nil) {
				return
			}
		}
		unrecorded, _ := fold.UnrecordedCalls(runDir, child) // what cannot be listed cannot be read
		for _, call := range unrecorded {
			if !yield(call.Dir(), nil) {
				return
			}
		}
		for _, fanout := range fold.Fanouts {
			for i := range fanout.Items {
				if item := &fanout.Items[i]; item.HasRun() && !yield(fanout.Dir(item), item) {
					return
				}
			}
		}
	}
}

// findChild takes the first step of the way to a child: the directory of one of
// r's children, or an item's id. rest is the way on from there.
func (r *Run) findChild(way string) (dir, rest string, err error) {
	id, afterID, _ := strings.Cut(way, "/")
	var byID []string
	for dir, item := range children(r.Dir(), r.Child, r.Fold) {
		if rest, ok := strings.CutPrefix(way, dir); ok && (rest == "" || rest[0] == '/') {
			return dir, strings.TrimPrefix(rest, "/"), nil
		}
		if item != nil && item.Item == id {
			byID = append(byID, dir)
		}
	}
	switch len(byID) {
	case 0:
		return "", "", failure.NotFound("selection-empty",
			"%s names no started child %q; `bot run show` lists its subflow calls and `bot run items` its items", r.Title(), way)
	case 1:
		return byID[0], afterID, nil
	}
	return "", "", failure.NotFound("run-ambiguous", "several FANOUTs have an item %q; give --child one of %s", id, strings.Join(byID, ", "))
}

// ChildNames lists a word for each child that --child takes.
func (r *Run) ChildNames() (names []string) {
	for name, item := range children(r.Dir(), r.Child, r.Fold) {
		if item != nil {
			name = item.Item
		}
		names = append(names, name)
	}
	return distinct(names)
}
