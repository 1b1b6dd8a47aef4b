// Package progress says how far a run has come, from its events as they are
// written or from its files, and shows that to whoever is watching.
package progress

import (
	"strconv"
	"strings"

	"bot/internal/record"
)

// Tally is one record so far, and the records beneath it that it has yet to sum.
type Tally struct {
	record.Fold
	viewCommand string // what the summary offers next, if anything

	waiting  map[string]string // stages with a provider_retry and no call since, and its reason
	children map[string]*Tally // by directory, relative to this record's
	called   record.Usage      // of agents' subflow calls that have ended
}

func (t *Tally) add(event record.Event) error {
	if err := t.Add(event); err != nil {
		return err
	}
	t.note(event)
	return nil
}

// note takes what the fold leaves out of an event that it has accepted.
func (t *Tally) note(event record.Event) {
	switch e := event.(type) {
	case *record.ProviderRetry:
		if t.waiting == nil {
			t.waiting = map[string]string{}
		}
		t.waiting[e.Stage] = e.Reason
	case *record.ProviderStart:
		delete(t.waiting, e.Stage)
	case *record.StageEnd:
		delete(t.waiting, e.Stage)
	case *record.ItemDone:
		delete(t.children, e.ChildDir(e.Call))
	case *record.SubflowCall:
		if child := t.children[e.Child]; child != nil && e.Via != "fanout" {
			t.called = t.called.Plus(child.Spent())
		}
		delete(t.children, e.Child)
	}
}

func (t *Tally) adopt(dir string, child *Tally) {
	if t.children == nil {
		t.children = map[string]*Tally{}
	}
	t.children[dir] = child
}

// Spent is what the run and all beneath it have used, work in flight included.
func (t *Tally) Spent() record.Usage {
	spent, _ := t.Usage()
	if t.Complete() {
		return spent
	}
	spent = spent.Plus(t.called)
	for _, child := range t.children {
		spent = spent.Plus(child.Spent())
	}
	return spent
}

// Waiting reports whether a stage is held up by its provider.
func (t *Tally) Waiting(stage string) bool {
	_, waiting := t.waiting[stage]
	return waiting
}

// setback is one reason why the run or one beneath it waits on a provider. It is
// the same one from frame to frame.
func (t *Tally) setback() (reason string) {
	for _, own := range t.waiting {
		reason = max(reason, own)
	}
	for _, child := range t.children {
		reason = max(reason, child.setback())
	}
	return reason
}

func (t *Tally) limited() bool {
	for _, child := range t.children {
		if child.limited() {
			return true
		}
	}
	return len(t.waiting) > 0
}

// Limited lists, in no order, a FANOUT's running items that wait on a provider.
func (t *Tally) Limited(fanout *record.Fanout) (items []*record.Item) {
	parent := fanout.Start.CallsDir()
	for dir, child := range t.children {
		if call, ok := callIn(dir, parent); ok && call <= len(fanout.Items) && child.limited() {
			items = append(items, &fanout.Items[call-1])
		}
	}
	return items
}

// OpenCalls gives the children of an attempt that have begun and have
// no subflow_call yet, by their numbers.
func (t *Tally) OpenCalls(at record.At) map[int]*Tally {
	calls, parent := map[int]*Tally{}, at.CallsDir()
	for dir, child := range t.children {
		if call, ok := callIn(dir, parent); ok && child.Start != nil {
			calls[call] = child
		}
	}
	return calls
}

// callIn gives the number of the call whose directory is dir, if parent holds it.
func callIn(dir, parent string) (call int, ok bool) {
	name, inside := strings.CutPrefix(dir, parent)
	if !inside || !strings.HasPrefix(name, "/") {
		return 0, false
	}
	call, err := strconv.Atoi(name[1:])
	return call, err == nil && call > 0
}
