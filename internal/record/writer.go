package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"bot/internal/files"
)

// Entry is a stamped event and the run directory whose record it belongs to.
type Entry struct {
	Run   string
	Event Event
}

// Writer appends to any number of records, and holds none of them open.
type Writer struct {
	// unwritten keeps what a failed write left over. It goes first the next
	// time, so a record is always a prefix of the truth, and is whole again if
	// the disk recovers.
	unwritten map[string]*bytes.Buffer
}

// Write appends entries in order, with one write to each record.
func (w *Writer) Write(entries []Entry) error {
	if w.unwritten == nil {
		w.unwritten = map[string]*bytes.Buffer{}
	}
	var runs []string
	seen := map[string]bool{}
	for _, entry := range entries {
		lines := w.unwritten[entry.Run]
		if lines == nil {
			lines = bytes.NewBuffer(make([]byte, 0, 1024))
			w.unwritten[entry.Run] = lines
		}
		if !seen[entry.Run] {
			seen[entry.Run], runs = true, append(runs, entry.Run)
		}
		encoder := json.NewEncoder(lines)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(entry.Event); err != nil {
			return fmt.Errorf("encode %s: %w", entry.Event.Kind(), err)
		}
	}
	var failed error
	for _, run := range runs {
		lines := w.unwritten[run]
		n, err := files.Append(run+"/"+FileName, lines.Bytes())
		if err != nil {
			lines.Next(n)
			failed = errors.Join(failed, err)
			continue
		}
		delete(w.unwritten, run)
	}
	return failed
}

// Behind reports whether the record of run lacks something given to Write.
func (w *Writer) Behind(run string) bool { return w.unwritten[run] != nil }
