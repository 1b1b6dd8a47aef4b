package viewer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"time"

	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/readout"
	"bot/internal/record"
	"bot/internal/secrets"
	"bot/internal/text"
)

// The bounds of a report.
const (
	MaxReportBytes    = 16 << 20
	maxReportChildren = 2000
	reportMargin      = 4 << 10 // for what surrounds the documents
)

// Report is a run as one HTML file.
type Report struct {
	HTML    []byte
	LeftOut []string // in sentences
}

// reportData is what a report has in place of a server.
type reportData struct {
	Written   int64                      `json:"written"`
	LeftOut   []string                   `json:"leftOut"`
	Documents map[string]json.RawMessage `json:"documents"`
}

// reportWriter fills a report with what matters most first: the root, then
// failed children, one of each reason before a second of any, then the rest.
type reportWriter struct {
	reportData
	masker *secrets.Masker
	live   bool
	room   int
	queue  []string // children's directories

	children, stages, cut int // left out
	unnamed               bool
}

// NewReport reads a run into a report of at most MaxReportBytes. A report travels,
// and a request or an output is stored as it was written, so all of it is masked.
func NewReport(h home.Home, name string, masker *secrets.Masker) (*Report, error) {
	return newReport(h, name, masker, MaxReportBytes)
}

func newReport(h home.Home, name string, masker *secrets.Masker, limit int) (*Report, error) {
	live, err := h.Live(name)
	if err != nil {
		return nil, err
	}
	page, root := buildPage("'none'"), newSubject(folder{runDir: h.RunDir(name), masker: masker})
	if err := root.refresh(); err != nil {
		return nil, err
	}
	w := &reportWriter{live: live, masker: masker, room: limit - len(page.head) - len(page.tail) - reportMargin}
	w.Written, w.Documents = time.Now().UnixMilli(), map[string]json.RawMessage{}
	if !w.addRun(root) {
		return nil, failure.Integrity("result-oversized", "the items and stages of run %s do not fit a report of %s; leave out --out to see them", name, text.Size(int64(limit)))
	}
	for tried := map[string]bool{}; len(w.queue) > 0 && len(tried) < maxReportChildren; w.queue = w.queue[1:] {
		child := w.queue[0]
		if !tried[child] && !w.addChild(root.folder, child) {
			w.children++
		}
		tried[child] = true // a record can name a child twice, or itself
	}
	w.children += len(w.queue)
	w.LeftOut = w.omissions()
	data, err := json.Marshal(w.reportData) // which escapes every <, so no text can end the element
	if err != nil {
		return nil, err
	}
	return &Report{bytes.Join([][]byte{[]byte(page.head), data, []byte(page.tail)}, nil), w.LeftOut}, nil
}

func (w *reportWriter) add(key string, document any) bool {
	encoded, err := json.Marshal(document)
	encoded = []byte(w.masker.Mask(string(encoded)))
	name, _ := json.Marshal(key)
	size := len(name) + len(encoded) + len(":,")
	if err != nil || size > w.room {
		return false
	}
	w.Documents[key], w.room = encoded, w.room-size
	return true
}

func (w *reportWriter) addChild(root folder, dir string) bool {
	child, err := childSubject(root, dir)
	if err == nil {
		err = child.refresh()
	}
	if err != nil {
		return w.add("run "+dir, errorDocumentOf(err))
	}
	return w.addRun(child)
}

func (w *reportWriter) addRun(s *subject) bool {
	run := s.document(w.live, 0)
	if !w.add("run "+s.child, run) && !w.addUnnamed(s.child, run) {
		return false
	}
	w.countCuts(run.Request)
	for _, failed := range []bool{true, false} {
		for _, stage := range s.Stages {
			if (stage.Sealed() == nil) == failed {
				w.addStage(s, stage)
			}
		}
	}
	for _, dir := range childrenOf(s, run) {
		w.queue = append(w.queue, path.Join(s.child, dir))
	}
	return true
}

// addUnnamed tries again with items known by their numbers.
func (w *reportWriter) addUnnamed(child string, run *runDocument) bool {
	for i := range run.Fanouts {
		run.Fanouts[i].IDs = nil
	}
	added := w.add("run "+child, run)
	w.unnamed = w.unnamed || added
	return added
}

func (w *reportWriter) addStage(s *subject, stage *record.Stage) {
	d, err := s.stageDocument(stage.Stage, stage.Repeat, 0)
	if err != nil || !w.add("stage "+s.child+" "+stage.Stage+" "+strconv.Itoa(stage.Repeat), d) {
		w.stages++
		return
	}
	w.countCuts(d.System, d.FirstTurn, d.Output)
	for _, attempt := range d.Attempts {
		for _, result := range attempt.Results {
			w.countCuts(result.Capture)
		}
	}
	if d.Transcript.Next > 0 || d.Transcript.excerpted {
		w.cut++
	}
}

func (w *reportWriter) countCuts(files ...*file) {
	for _, f := range files {
		if f != nil && f.Cut {
			w.cut++
		}
	}
}

// childrenOf lists a record's children, those most worth reading first.
func childrenOf(s *subject, run *runDocument) []string {
	var examples, failed, rest []string
	for n, fanout := range s.Fanouts {
		first := map[int]bool{}
		for _, group := range run.Fanouts[n].Failures {
			first[group.Calls[0]] = true
		}
		for i := range fanout.Items {
			switch item := &fanout.Items[i]; {
			case first[item.Call]:
				examples = append(examples, fanout.Dir(item))
			case item.State == record.ItemFailed:
				failed = append(failed, fanout.Dir(item))
			case item.HasRun():
				rest = append(rest, fanout.Dir(item))
			}
		}
	}
	for _, call := range run.Calls {
		if call.Child != "" {
			failed = append(failed, call.Child)
		}
	}
	return slices.Concat(examples, failed, rest)
}

func (w *reportWriter) omissions() []string {
	said := []string{}
	note := func(n int, format, noun string) {
		if n > 0 {
			said = append(said, fmt.Sprintf(format, readout.Counted(n, noun)))
		}
	}
	note(w.children, "the pages of %s (items and subflow calls; failed ones are kept first)", "child run")
	note(w.stages, "the prompt, transcript, checks and output of %s", "stage")
	note(w.cut, "part of %s, marked at the cut", "long text")
	if w.unnamed {
		said = append(said, "the ids of items, which go by their numbers")
	}
	return said
}
