package record

import (
	"bytes"
	"cmp"
	"encoding/json"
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
	unwritten map[string][]byte
	lines     bytes.Buffer
}

// spill is how much is gathered before it is written, however large the batch.
const spill = 256 << 10

// Write appends entries, each record's in order, with few writes to each.
func (w *Writer) Write(entries []Entry) (failed error) {
	var runs []string
	byRun := map[string][]Event{}
	for _, entry := range entries {
		if byRun[entry.Run] == nil {
			runs = append(runs, entry.Run)
		}
		byRun[entry.Run] = append(byRun[entry.Run], entry.Event)
	}
	for _, run := range runs {
		failed = cmp.Or(failed, w.append(run, byRun[run]))
	}
	return failed
}

func (w *Writer) append(run string, events []Event) (failed error) {
	if w.lines.Reset(); w.lines.Cap() > 4*spill {
		w.lines = bytes.Buffer{}
	}
	w.lines.Write(w.unwritten[run])
	delete(w.unwritten, run)
	encoder := json.NewEncoder(&w.lines)
	encoder.SetEscapeHTML(false)
	for i, event := range events {
		if err := encoder.Encode(event); err != nil {
			return fmt.Errorf("encode %s: %w", event.Kind(), err)
		}
		if failed == nil && (w.lines.Len() >= spill || i == len(events)-1) {
			var n int
			n, failed = appendLines(run, w.lines.Bytes())
			w.lines.Next(n)
		}
	}
	if failed != nil {
		if w.unwritten == nil {
			w.unwritten = map[string][]byte{}
		}
		w.unwritten[run] = append([]byte{}, w.lines.Bytes()...)
	}
	return failed
}

// appendLines creates a record only with its first line: one that was removed
// under the run must fail, not come back without its beginning.
func appendLines(run string, lines []byte) (int, error) {
	if guessKind(lines) == "run_start" {
		return files.Append(run+"/"+FileName, lines)
	}
	return files.Extend(run+"/"+FileName, lines)
}

// Behind reports whether the record of run lacks something given to Write.
func (w *Writer) Behind(run string) bool { return w.unwritten[run] != nil }
