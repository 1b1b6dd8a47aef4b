package record

import (
	"errors"
	"fmt"
)

// addContainer also takes, and ignores, events that say nothing to a summary.
func (f *Fold) addContainer(event Event) error {
	switch e := event.(type) {
	case *Chose:
		return f.endContainer(e.At, e)
	case *LoopDone:
		return f.endContainer(e.At, e)
	case *ParallelDone:
		for _, branch := range e.Branches {
			if err := pairedIfEnded(branch.Exit, branch.Cause); err != nil {
				return err
			}
		}
		return f.endContainer(e.At, e)
	case *ContainerCarried:
		f.Containers = append(f.Containers, e)
	case *FanoutStart:
		return f.startFanout(e)
	case *ItemStart:
		return f.startItem(e)
	case *ItemDone:
		return f.endItem(e)
	case *ItemConflict:
		return f.conflictItem(e)
	case *WorktreeSaved:
		f.Saved = e
	case *FanoutDone:
		return f.endFanout(e)
	}
	return nil
}

func (f *Fold) endContainer(at At, ending Event) error {
	if at.Stage == "" {
		return errNoStage
	}
	if f.ended[at.place()] {
		return fmt.Errorf("ends %s a second time", at.Stage)
	}
	f.ended[at.place()] = true
	f.Containers = append(f.Containers, ending)
	return nil
}

func (f *Fold) startFanout(e *FanoutStart) error {
	if e.Stage == "" {
		return errNoStage
	}
	if f.fanouts[e.place()] != nil || f.ended[e.place()] {
		return fmt.Errorf("starts %s a second time", e.Stage)
	}
	for i, planned := range e.Plan {
		if planned.Call != i+1 {
			return fmt.Errorf("plans call %d in place %d", planned.Call, i+1)
		}
	}
	fanout := &Fanout{Start: e, Items: make([]Item, len(e.Plan))}
	for i := range e.Plan {
		fanout.Items[i].PlannedItem = &e.Plan[i]
	}
	fanout.counts[ItemPending] = len(e.Plan)
	f.fanouts[e.place()] = fanout
	f.Fanouts = append(f.Fanouts, fanout)
	return nil
}

func (f *Fold) item(at At, call int, id string) (*Fanout, *Item, error) {
	fanout := f.fanouts[at.place()]
	switch {
	case fanout == nil:
		return nil, nil, fmt.Errorf("comes before the fanout_start of %q", at.Stage)
	case fanout.Done != nil:
		return nil, nil, fmt.Errorf("follows the end of %s", at.Stage)
	case call < 1 || call > len(fanout.Items) || fanout.Items[call-1].Item != id:
		return nil, nil, fmt.Errorf("names item %q as call %d, which the plan does not", id, call)
	}
	return fanout, &fanout.Items[call-1], nil
}

var errItemTwice = errors.New("repeats what the record has said of its item")

func (f *Fold) startItem(e *ItemStart) error {
	fanout, item, err := f.item(e.At, e.Call, e.Item)
	if err != nil {
		return err
	}
	if item.State != ItemPending {
		return errItemTwice
	}
	item.StartedAt = e.TS
	fanout.move(item, ItemRunning)
	return nil
}

func (f *Fold) endItem(e *ItemDone) error {
	fanout, item, err := f.item(e.At, e.Call, e.Item)
	if err != nil {
		return err
	}
	if item.State > ItemRunning {
		return errItemTwice
	}
	if err := paired(e.Exit, e.Cause); err != nil {
		return err
	}
	fanout.settle(item, e.Outcome, e.CarriedFrom)
	item.Duration, item.Tokens, item.Cost, item.AssemblyHash = e.Duration, e.Tokens, e.Cost, e.AssemblyHash
	if e.CarriedFrom == "" {
		f.itemUsage = f.itemUsage.Plus(Usage{Tokens: Tokens{Total: e.Tokens}, CostUSD: e.Cost})
	}
	return nil
}

// reportItem takes a FANOUT's subflow_call, which is all that another runtime
// writes of an item.
func (f *Fold) reportItem(e *SubflowCall) error {
	fanout, item, err := f.item(e.At, e.Call, e.Item)
	if err != nil {
		return err
	}
	if item.reported {
		return errItemTwice
	}
	if err := pairedIfEnded(e.Exit, e.Cause); err != nil {
		return err
	}
	switch {
	case item.State > ItemRunning:
		if e.Exit != nil && e.Cause != item.Cause {
			return fmt.Errorf("has cause %q where the item_done has %q", e.Cause, item.Cause)
		}
	case e.Exit != nil && (e.Started || e.CarriedFrom != ""):
		fanout.settle(item, Outcome{Exit: *e.Exit, Cause: e.Cause, Reason: e.Reason}, e.CarriedFrom)
		f.unsummed = f.unsummed || e.CarriedFrom == ""
	case e.Started:
		item.Reason = e.Reason
		fanout.move(item, ItemInterrupted)
	default:
		item.Reason = e.Reason
		fanout.move(item, ItemSkipped)
	}
	item.reported, item.Output = true, e.Output
	return nil
}

func (f *Fold) endFanout(e *FanoutDone) error {
	if err := paired(e.Exit, e.Cause); err != nil {
		return err
	}
	if err := f.endContainer(e.At, e); err != nil {
		return err
	}
	fanout := f.fanouts[e.place()]
	if fanout == nil { // it refused its list
		return nil
	}
	fanout.Done = e
	for i := range fanout.Items {
		switch item := &fanout.Items[i]; item.State {
		case ItemPending:
			fanout.move(item, ItemSkipped)
		case ItemRunning:
			fanout.move(item, ItemInterrupted)
		}
	}
	return nil
}

func (f *Fanout) settle(item *Item, outcome Outcome, carriedFrom string) {
	item.Outcome, item.CarriedFrom = outcome, carriedFrom
	if carriedFrom != "" {
		f.Carried++
	}
	switch outcome.Cause {
	case Success:
		f.move(item, ItemPassed)
	case Signalled:
		f.move(item, ItemInterrupted)
	default:
		f.move(item, ItemFailed)
	}
}

func (f *Fanout) move(item *Item, to ItemState) {
	f.counts[item.State]--
	f.counts[to]++
	item.State = to
}

func (f *Fold) conflictItem(e *ItemConflict) error {
	fanout, item, err := f.item(e.At, e.Call, e.Item)
	if err != nil {
		return err
	}
	if item.State != ItemPassed || item.reported || e.OK() {
		return errors.New("does not fail an item that had passed")
	}
	if err := paired(e.Exit, e.Cause); err != nil {
		return err
	}
	if item.CarriedFrom != "" {
		fanout.Carried--
	}
	item.Outcome, item.Conflicted = e.Outcome, true
	fanout.move(item, ItemFailed)
	return nil
}
