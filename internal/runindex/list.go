package runindex

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"bot/internal/cursor"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/inspect"
	"bot/internal/record"
)

// longestBirth bounds the time from a run's name to its run_start, so that
// names alone rule most runs out of a window.
const longestBirth = time.Hour

// Filter selects runs. An empty field selects all; a list, any of its values.
type Filter struct {
	Assemblies, Flows, States, Causes []string
	Since, Until                      time.Time
}

// AsRecorded adds to assemblies the forms that a record may have of those that
// are paths: absolute, and with links resolved.
func AsRecorded(assemblies []string) []string {
	for _, typed := range assemblies {
		if !strings.HasPrefix(typed, ".") && !filepath.IsAbs(typed) {
			continue
		}
		if dir, err := filepath.Abs(typed); err == nil {
			resolved, _ := filepath.EvalSymlinks(dir) // it may be gone by now
			assemblies = append(assemblies, dir, cmp.Or(resolved, dir))
		}
	}
	return assemblies
}

// Page is one page of a listing, newest first.
type Page struct {
	Rows    []Row
	Next    string // the cursor of the next page, or ""
	Through string // the newest run when the first page was read
	Matched *int   // nil if runs were left unread
}

type place struct {
	Through string `json:"t"`
	After   string `json:"a"`
	Older   string `json:"o"` // the key of the names before After
}

// List returns up to limit runs that follow the cursor after.
func List(h home.Home, filter Filter, limit int, after string) (Page, error) {
	from, err := cursor.Decode[place]("runs", after)
	if err != nil {
		return Page{}, err
	}
	names, err := h.RunNames()
	if err != nil {
		return Page{}, err
	}
	page, everything := Page{Through: from.Through}, names
	if after != "" {
		end, _ := slices.BinarySearch(names, from.After)
		if names = names[:end]; cursor.Key(names...) != from.Older {
			return Page{}, failure.New(failure.CursorConflict, "membership-changed", "older runs came or went since that page; list again without --after")
		}
	} else if len(names) > 0 {
		page.Through = names[len(names)-1]
	}
	more := false
	filter.each(h, names, limit+1, func(row Row) bool {
		if more = len(page.Rows) == limit; !more {
			page.Rows = append(page.Rows, row)
		}
		return !more
	})
	if more {
		last := page.Rows[limit-1].ID
		end, _ := slices.BinarySearch(names, last)
		page.Next = cursor.Encode("runs", place{page.Through, last, cursor.Key(names[:end]...)})
	}
	switch {
	case filter.isOpen():
		covered, found := slices.BinarySearch(everything, page.Through)
		if found {
			covered++
		}
		page.Matched = &covered
	case !more && after == "":
		page.Matched = new(len(page.Rows))
	}
	return page, nil
}

// Count is the number of runs that a filter selects.
func Count(h home.Home, filter Filter) (count int, err error) {
	names, err := h.RunNames()
	if err != nil || filter.isOpen() {
		return len(names), err
	}
	filter.each(h, names, len(names), func(Row) bool {
		count++
		return true
	})
	return count, nil
}

// each visits the selected runs, newest first, until visit returns false. It
// reads them a batch at a time on every core.
func (f Filter) each(h home.Home, names []string, batch int, visit func(Row) bool) {
	names = slices.DeleteFunc(slices.Clone(names), f.rulesOut)
	slices.Reverse(names)
	for chunk := range slices.Chunk(names, max(batch, 16)) {
		for _, row := range readAll(chunk, func(name string) Row { return f.summarize(h, name) }) {
			if f.allows(row) && !visit(row) {
				return
			}
		}
	}
}

// SummarizeAll is Summarize for each of names.
func SummarizeAll(h home.Home, names []string) []Row {
	return readAll(names, func(name string) Row { return Summarize(h, name) })
}

func readAll(names []string, read func(string) Row) []Row {
	rows := make([]Row, len(names))
	var readers sync.WaitGroup
	hands := min(runtime.GOMAXPROCS(0), 8, len(names))
	for hand := range hands {
		readers.Go(func() {
			for i := hand; i < len(names); i += hands {
				rows[i] = read(names[i])
			}
		})
	}
	readers.Wait()
	return rows
}

func (f Filter) isOpen() bool {
	return len(f.Assemblies)+len(f.Flows)+len(f.States)+len(f.Causes) == 0 && !f.isTimed()
}

// seeksDamage reports that every line of every record must be read.
func (f Filter) seeksDamage() bool { return slices.Contains(f.States, string(inspect.Invalid)) }

func (f Filter) isTimed() bool { return !f.Since.IsZero() || !f.Until.IsZero() }

func (f Filter) rulesOut(name string) bool {
	if !f.isTimed() {
		return false
	}
	named, dated := home.StartOf(name)
	return dated && (named.Add(longestBirth).Before(f.Since) || !f.Until.IsZero() && named.After(f.Until))
}

func (f Filter) allowsStart(start *record.RunStart) bool {
	return among(f.Assemblies, start.Assembly) && among(f.Flows, start.Flow)
}

func (f Filter) allows(row Row) bool {
	if f.isTimed() {
		started, known := row.Started()
		if !known || started.Before(f.Since) || !f.Until.IsZero() && started.After(f.Until) {
			return false
		}
	}
	return among(f.Assemblies, row.Assembly) && among(f.Flows, row.Flow) &&
		among(f.States, string(row.State)) && among(f.Causes, string(row.Cause))
}

func among(values []string, value string) bool {
	return len(values) == 0 || slices.Contains(values, value)
}

// Started is when the run started, by its record or else by its name.
func (row *Row) Started() (time.Time, bool) {
	if started, err := time.Parse(time.RFC3339, row.StartedAt); err == nil {
		return started, true
	}
	return home.StartOf(row.ID)
}
