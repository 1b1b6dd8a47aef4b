package audit

import "bot/soak/scenario"

// starts are the events that permit work. A child's run_start is not one: its
// item_start was.
func (r *record) starts() []*event {
	return r.named("stage_start", "provider_start", "gate_start", "fanout_start", "item_start")
}

func checkNothingAfterSignal(a *audit) {
	for _, beat := range a.Beats {
		if beat.Moment == scenario.Hook && beat.Detail == signalled {
			a.violated("the failure hook of %s ran for a signal", beat.Stage)
		}
	}
	root := a.root.first("signal")
	if root == nil {
		return
	}
	for _, r := range a.all {
		own := r.first("signal")
		for _, e := range r.starts() {
			if e.TS.After(root.TS) || own != nil && e.Seq > own.Seq {
				a.violated("%s: %v follows the signal", r.name, e)
			}
		}
	}
}

func checkNothingWhilePaused(a *audit) {
	steered := a.root.named("steered")
	for i, pause := range steered {
		if pause.Action != "pause" {
			continue
		}
		for _, r := range a.all {
			for _, e := range r.starts() {
				if e.TS.After(pause.TS) && (i+1 == len(steered) || e.TS.Before(steered[i+1].TS)) {
					a.violated("%s: %v came during a pause", r.name, e)
				}
			}
		}
	}
}

// checkWorkIsRecorded holds what the model and the child processes saw against
// the record. Work that started with no permit shows here.
func checkWorkIsRecorded(a *audit) {
	announced := func(moment scenario.Moment, kind string) {
		unrecorded := 0
		for _, beat := range a.Beats {
			if beat.Moment == moment {
				unrecorded++
			}
		}
		for _, r := range a.all {
			if !r.carried {
				unrecorded -= len(r.named(kind))
			}
		}
		if unrecorded > 0 {
			a.violated("%d more %s starts were seen than there are %s events", unrecorded, moment, kind)
		}
	}
	announced(scenario.ModelCall, "provider_start")
	announced(scenario.Gate, "gate_start")
	if a.root.end() != nil { // a hook is recorded when it ends
		announced(scenario.Hook, "hook")
	}
}
