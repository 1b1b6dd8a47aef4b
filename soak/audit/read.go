package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	recordFile = "record.jsonl"
	success    = "success"
	signalled  = "signal"
)

// event has the fields that the checks read, of every kind of event.
type event struct {
	TS     time.Time
	Event  string
	Seq    int
	Stage  string
	Repeat int
	Retry  int

	Record        int
	Flow          string
	Correlation   string
	ContinuedFrom string `json:"continued_from"`
	CarriedFrom   string `json:"carried_from"`

	Exit   *int
	Cause  string
	Signal int
	Action string

	Check, Capture string
	Sealed, Judged bool
	Slots          struct{ Tmp, Input string }
	Worktree       *worktree

	Item    any // a FANOUT's id, or a checklist's number
	Call    int
	Via     string
	Child   string
	Started any // whether a call was, or when abandoned work was
	Plan    []struct{}

	EndedBy  string `json:"ended_by"`
	Branches []branch

	Request, Output, Outputs, Received refs
}

func (e *event) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s (seq %d) %s", e.Event, e.Seq, e.Stage))
}

// occurrence names one repeat of a stage or container.
func (e *event) occurrence() string { return fmt.Sprintf("%s/%d", e.Stage, max(e.Repeat, 1)) }

// itemDir is where a FANOUT item's run is, within its parent's.
func (e *event) itemDir() string { return fmt.Sprintf("stages/%s/1/1/subflows/%d", e.Stage, e.Call) }

type branch struct{ Cause string }

type ref struct{ Path, SHA256 string }

// refs is a field that holds one ref or several, or in a turn a count of tokens.
type refs []ref

func (r *refs) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		return json.Unmarshal(data, (*[]ref)(r))
	case '{':
		*r = make(refs, 1)
		return json.Unmarshal(data, &(*r)[0])
	}
	return nil
}

type record struct {
	dir     string
	name    string // for messages
	events  []*event
	torn    bool  // it ends within a line
	broken  error // why it could not be read to its end
	carried bool  // an earlier run did this work
}

func readRecord(dir, name string) *record {
	r := &record{dir: dir, name: name}
	var content []byte
	content, r.broken = os.ReadFile(filepath.Join(dir, recordFile))
	for line := range bytes.Lines(content) {
		if r.torn = !bytes.HasSuffix(line, []byte("\n")); r.torn {
			break
		}
		e := &event{}
		if err := json.Unmarshal(line, e); err != nil {
			r.broken = fmt.Errorf("line %d: %w", len(r.events)+1, err)
			break
		}
		r.events = append(r.events, e)
	}
	return r
}

// readFamily finds children by walking, since a killed parent names few of them.
// It leaves out copies that a resume had not yet claimed, which may be partial.
func readFamily(dir string) (root *record, all []*record) {
	root = readRecord(dir, "the root")
	all = append(all, root)
	_ = filepath.WalkDir(filepath.Join(dir, "stages"), func(path string, _ fs.DirEntry, _ error) error { // what is missed, its parent's row reports
		if filepath.Base(path) != recordFile {
			return nil
		}
		name := strings.TrimPrefix(filepath.Dir(path), dir+"/")
		child := readRecord(filepath.Dir(path), name)
		child.carried = slices.ContainsFunc(root.events, func(e *event) bool { return e.carries(name) })
		if child.carried || len(child.events) == 0 || len(root.events) == 0 || !child.events[0].TS.Before(root.events[0].TS) {
			all = append(all, child)
		}
		return nil
	})
	return root, all
}

// carries reports whether e takes over the work in a directory.
func (e *event) carries(dir string) bool {
	if e.Event == "item_done" && e.CarriedFrom != "" {
		return strings.HasPrefix(dir+"/", e.itemDir()+"/")
	}
	return strings.HasSuffix(e.Event, "_carried") && strings.HasPrefix(dir, "stages/"+e.Stage+"/")
}

func (r *record) named(kinds ...string) (found []*event) {
	for _, e := range r.events {
		if slices.Contains(kinds, e.Event) {
			found = append(found, e)
		}
	}
	return found
}

func (r *record) first(kind string) *event {
	if found := r.named(kind); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (r *record) end() *event { return r.first("run_end") }

// Correlation is the value that the run in dir was started with, if it was born.
func Correlation(dir string) string {
	if start := readRecord(dir, "").first("run_start"); start != nil {
		return start.Correlation
	}
	return ""
}
