// Package inspect answers questions about one run from its record.
package inspect

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/record"
)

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

// path makes a path from r's record relative to the root's directory.
func (r *Run) path(rel string) string { return record.Within(r.Child, rel) }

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

// Value undoes Optional.
func Value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
