package actors

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/manifest"
	"bot/internal/record"
	"bot/internal/resume"
	"bot/internal/text"
	"bot/messages"
	"bot/supervision"
)

// fanout runs a subflow for each item of a list, in id order, width at a time.
type fanout struct {
	member
	node      *assembly.Fanout
	job       job
	offers    map[string][]resume.Item // a donor's items, until all have been looked at
	allowance *int                     // of a trial: how many items may start

	at      record.At
	subflow *assembly.Flow
	width   int
	base    string  // the commit that items start from, until they are merged
	ledger  *ledger // nil until the list is accepted

	offered, copying    int // the carriers' place in the list, and how many are at work
	next, running, peak int
	launched            int
	stopped             *messages.Ending // why no more items start
	selected            string
	outputs             []record.Artifact
}

func (f *fanout) Start() {
	f.at, f.subflow = f.job.at(f.node), f.node.Subflow(f.depth)
	f.width = cmp.Or(f.Fanout.Width, f.node.Width)
	maxFailed := f.node.MaxFailed
	if f.Fanout.MaxFailed != nil {
		maxFailed = *f.Fanout.MaxFailed
	}
	supervision.Files(f, f.readList, func(items []manifest.Item, err error) {
		if f.subflow == nil && len(items) > 0 {
			err = fmt.Errorf("the list has items, and the subflow %s cannot be called from this depth", f.node.SubflowName)
		}
		if f.endsOn(err) {
			return
		}
		list, book := f.job.inputs[0], newLedger(items, maxFailed)
		start := &record.FanoutStart{
			At: f.at, Received: list.Ref(f.dir), Items: f.node.Items, Subflow: f.node.SubflowName, Width: f.width, MaxItems: f.node.MaxItems,
			MaxFailed: maxFailed, ManifestBytes: list.Bytes, ManifestSHA256: list.SHA256, Plan: book.plan(),
		}
		f.proceed(messages.Append{Start: start, Purpose: messages.Spending}, func() {
			f.ledger = book
			f.branchOut(f.carry)
		})
	})
}

// readList runs off the mailbox.
func (f *fanout) readList() ([]manifest.Item, error) {
	list := f.job.inputs[0]
	if list.Bytes > manifest.MaxBytes {
		return nil, fmt.Errorf("the list is %s, over the limit of %s; put the items' data in files and list their paths", text.Size(list.Bytes), text.Size(manifest.MaxBytes))
	}
	data, err := os.ReadFile(list.Path)
	if err != nil {
		return nil, err
	}
	if actual := files.Sum(data).SHA256; actual != list.SHA256 {
		return nil, &files.DriftError{File: list.Path, Expected: list.SHA256, Actual: actual}
	}
	return manifest.Parse(data, manifest.Rules{Key: f.node.Items, Min: f.node.MinItems, Max: f.node.MaxItems})
}

func (f *fanout) fill() {
	for f.stopped == nil && f.running < f.width && f.waiting() > 0 && (f.allowance == nil || f.launched < *f.allowance) {
		for f.ledger.items[f.next].carriedFrom != "" {
			f.next++
		}
		f.next++
		f.launch(f.next - 1)
	}
	if f.running == 0 {
		f.conclude()
	}
}

// waiting counts the items that have been neither carried nor launched.
func (f *fanout) waiting() int { return len(f.ledger.items) - f.ledger.carried - f.launched }

// runner gives the actor that does an item's work. Its Done is that of a run.
func (f *fanout) runner(i int, asked []byte) supervision.Behavior {
	return f.placed(f.apart(i, f.childRun(f.subflow, f.at, i+1, f.workdir, request{bytes: asked, ext: ".json"})))
}

func (f *fanout) launch(i int) {
	if ending, cancelled := f.Cancelled(); cancelled {
		f.stop(ending)
		return
	}
	f.running++
	f.launched++
	start := &record.ItemStart{At: f.at, Item: f.ledger.items[i].ID, Call: i + 1}
	f.permit(messages.Append{Start: start, Purpose: messages.Spending}, func(refusal *messages.Ending) {
		if refusal != nil {
			f.running--
			f.stop(*refusal)
			f.fill()
			return
		}
		began, child := time.Now(), f.runner(i, f.ledger.begin(i))
		f.peak = max(f.peak, f.ledger.inFlight)
		f.Spawn(child, func(done messages.Done) { f.itemDone(i, time.Since(began), done) })
	})
}

func (f *fanout) stop(ending messages.Ending) {
	if f.stopped == nil || ending.RunWide && !f.stopped.RunWide {
		ending.At = record.At{}
		f.stopped, f.selected = &ending, ""
	}
}

func (f *fanout) itemDone(i int, took time.Duration, done messages.Done) {
	event := &record.ItemDone{At: f.at, Item: f.ledger.items[i].ID, Call: i + 1, Outcome: done.Outcome, Duration: took.Milliseconds()}
	if done.End != nil {
		event.Tokens, event.Cost = done.End.Usage.Total, done.End.Usage.CostUSD
	}
	f.running--
	f.ledger.end(i, done)
	f.note(append([]record.Event{event}, f.rows(false)...)...)
	switch limit := f.Fanout.FailureStreak; {
	case done.RunWide:
		f.stop(done.Ending)
	case f.stopped == nil && limit > 0 && f.ledger.streak >= limit && f.waiting() > 0:
		done.Reason = fmt.Sprintf("%d items in a row failed, so no more were started; the last, %s: %s", limit, event.Item, done.Reason)
		f.stop(done.Ending)
		f.selected = event.Item
	}
	f.fill()
}

// rows gives the subflow_call events whose turn in id order has come; at the end, all that remain.
func (f *fanout) rows(all bool) (events []record.Event) {
	if f.unmerged() && !all {
		return nil
	}
	depth := f.depth.Call(f.flow, f.subflow).Number()
	for i, entry := range f.ledger.due(all) {
		row := &record.SubflowCall{
			At: f.at, Call: i + 1, Flow: f.node.SubflowName, Depth: depth, Via: "fanout", Item: entry.ID, Started: entry.started,
			CarriedFrom: entry.carriedFrom,
			Input:       record.CallInput{SHA256: entry.SHA256, Bytes: entry.requestBytes},
		}
		events = append(events, row)
		if !entry.started {
			row.Input.Text = new(string(entry.Request))
			continue
		}
		row.Child = f.at.ChildDir(i + 1)
		row.Input.Path = row.Child + "/request.json"
		if entry.Cause != "" {
			row.Exit, row.Cause, row.Reason = new(entry.Exit), entry.Cause, entry.Reason
		}
		if entry.OK() {
			row.Output = new(entry.output.Ref(f.dir))
		}
	}
	return events
}

func (f *fanout) conclude() {
	if f.stopped != nil {
		f.End(*f.stopped)
		return
	}
	if left := f.waiting(); left > 0 {
		f.End(messages.Failed(record.Exhausted, fmt.Sprintf("the trial of --try-items %d is over: %d passed, %d failed and %d have yet to run; a resume carries the finished ones",
			f.Fanout.TryItems, f.launched-f.ledger.failed, f.ledger.failed, left)))
		return
	}
	if f.unmerged() {
		f.merge(f.conclude)
		return
	}
	if ending, item := f.ledger.verdict(); !ending.OK() {
		f.selected = item
		f.End(ending)
		return
	}
	f.outputs = f.ledger.outputs()
	if f.ledger.maxFailed == 0 {
		f.End(messages.Succeeded())
		return
	}
	supervision.Files(f, func() (record.Artifact, error) { return f.ledger.writeFailed(f.path(f.at.AttemptDir())) }, func(failed record.Artifact, err error) {
		if !f.endsOn(err) {
			f.outputs = append([]record.Artifact{failed}, f.outputs...)
			f.End(messages.Succeeded())
		}
	})
}

func (f *fanout) Settle(ending messages.Ending) {
	ending = f.blame(ending, f.at)
	var tally messages.Tally
	if f.ledger != nil {
		f.note(f.rows(true)...)
		tally = f.ledger.tally()
	}
	tally.Copying = len(f.offers) > 0
	if f.ledger != nil || !ending.RunWide {
		f.note(&record.FanoutDone{At: f.at, Outcome: ending.Outcome, Concurrent: f.peak, Selected: f.selected})
	}
	f.Report(messages.Done{Ending: ending, Outputs: f.outputs, Tally: tally})
}
