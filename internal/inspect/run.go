// Package inspect answers questions about one run from its record.
package inspect

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/record"
	"bot/internal/text"
)

// State is how a run stands.
type State string

// The states. Those after Incomplete are of records that cannot be read.
const (
	Ended      State = "ended"
	Running    State = "running"
	Crashed    State = "crashed"    // no ending, and a lock that nobody holds
	Incomplete State = "incomplete" // no ending and no lock
	Invalid    State = "invalid"
	NoRecord   State = "no-record"
	BadRecord  State = "bad-record" // what is there is no record at all
	BadVersion State = "bad-version"
	Unreadable State = "unreadable"
)

// StateNames lists every State.
func StateNames() []string {
	return spell(Ended, Running, Crashed, Incomplete, Invalid, NoRecord, BadRecord, BadVersion, Unreadable)
}

// CauseNames lists the causes that a run can end with.
func CauseNames() []string {
	return spell(record.Success, record.Refused, record.Exhausted, record.Rejected, record.Blocked, record.Timeout, record.Signalled, record.Fault)
}

func spell[T ~string](values ...T) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return names
}

// Unfinished is the state of the named run if its record has no ending. Ask
// before reading the record, as with Home.Live.
func Unfinished(h home.Home, name string) (State, error) {
	switch live, err := h.Live(name); {
	case err != nil:
		return Unreadable, err
	case live:
		return Running, nil
	case h.Locked(name):
		return Crashed, nil
	}
	return Incomplete, nil
}

// Run is the record of a run, or of a child run beneath it, as read at one moment.
type Run struct {
	*record.Fold
	Name  string // of the root run
	Child string // the child's directory relative to the root's; "" for the root

	home       home.Home
	unfinished State
	inFlight   map[string]record.Usage // by directory; read once, so that every figure agrees
}

// Open reads the run meant by a name, a prefix or `last`; or, if child is not
// empty, the child beneath it with that path or item id.
func Open(h home.Home, asked, child string) (*Run, error) {
	name, err := h.Find(asked)
	if err != nil {
		return nil, err
	}
	unfinished, err := Unfinished(h, name)
	if err != nil {
		return nil, err
	}
	run, err := (&Run{Name: name, home: h, unfinished: unfinished, inFlight: map[string]record.Usage{}}).load("")
	for rest := strings.TrimRight(strings.TrimPrefix(child, "./"), "/"); err == nil && child != ""; child = rest {
		var dir string
		if dir, rest, err = run.findChild(rest); err == nil {
			run, err = run.load(dir)
		}
	}
	return run, err
}

// load reads the record in a directory named relative to r's.
func (r *Run) load(dir string) (*Run, error) {
	next := *r
	if dir != "" {
		next.Child = r.path(dir)
	}
	var err error
	next.Fold, err = record.Load(r.Dir(), next.Child)
	return &next, err
}

// Dir is the root run's directory.
func (r *Run) Dir() string { return r.home.RunDir(r.Name) }

// path makes a path from r's record relative to the root's directory. It cleans
// nothing, so that OpenBeneath sees whatever is wrong with it.
func (r *Run) path(rel string) string {
	if r.Child == "" {
		return rel
	}
	return r.Child + "/" + rel
}

// open opens a file that r's record names.
func (r *Run) open(what, rel string) (*os.File, error) {
	file, err := record.OpenBeneath(r.Dir(), r.path(rel))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, failure.Integrity("record-invalid", "the %s that the record names is gone: %w", what, err)
	}
	return file, err
}

// State is how the run stood when it was read.
func (r *Run) State() State {
	if r.Complete() {
		return Ended
	}
	return r.unfinished
}

// Title names the run in a message.
func (r *Run) Title() string {
	if r.Child == "" {
		return "the run " + r.Name
	}
	return "the child " + r.Child + " of " + r.Name
}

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

// Command is the command line that gives another reading of this run.
func Command(verb, run, child string, args ...string) string {
	words := append([]string{"bot run", verb, text.ShellWord(run)}, args...)
	if child != "" {
		words = append(words, "--child", text.ShellWord(child))
	}
	return strings.Join(words, " ")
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
	for dir := range unsummedChildren(fold) {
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

// Elapsed is the milliseconds between two times of a record, or nil if either
// is missing.
func Elapsed(from, to string) *int64 {
	start, startErr := time.Parse(time.RFC3339, from)
	end, endErr := time.Parse(time.RFC3339, to)
	if startErr != nil || endErr != nil {
		return nil
	}
	return new(max(end.Sub(start).Milliseconds(), 0))
}

// Optional is v, or nil for its zero value: what a document gives as null.
func Optional[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// TokensStatus says whether a count of tokens is the whole or a lower bound.
func TokensStatus(partial bool) string {
	if partial {
		return "partial"
	}
	return "complete"
}
