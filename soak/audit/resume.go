package audit

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bot/soak/scenario"
)

// checkResume has a resume leave its donor alone, and run nothing that it says it
// carried or that the donor had finished.
func checkResume(a *audit) {
	if a.Donor == "" {
		return
	}
	if now, _ := os.ReadFile(filepath.Join(a.Donor, recordFile)); !bytes.Equal(now, a.DonorRecord) {
		a.violated("the donor's record changed")
	}
	if start := a.root.first("run_start"); start != nil && start.ContinuedFrom != filepath.Base(a.Donor) {
		a.violated("it says that it continues %q", start.ContinuedFrom)
	}
	for _, e := range a.root.events {
		if strings.HasSuffix(e.Event, "_carried") || e.Event == "item_done" && e.CarriedFrom != "" {
			a.Carried++
			a.didNotRun(e, "was carried")
		}
	}
	for _, e := range a.finishedIn(readRecord(a.Donor, "the donor")) {
		a.didNotRun(e, "was finished in the donor")
	}
}

// didNotRun takes the event of a root stage, a root container or an item.
func (a *audit) didNotRun(e *event, because string) {
	what, ran := e.Stage, func(beat scenario.Beat) bool { return strings.HasPrefix(beat.Stage+"/", "flows/main/"+e.Stage+"/") }
	if strings.HasPrefix(e.Event, "item_") {
		what, ran = fmt.Sprint(e.Item), func(beat scenario.Beat) bool { return beat.Detail == e.Item }
	}
	if slices.ContainsFunc(a.Beats, ran) {
		a.violated("%s ran again, though it %s", what, because)
	}
}

// isSealed reports whether an item sealed the last stage of its flow. Its work is
// then done and paid for, whatever became of its run_end; in a worktree of its
// own, once it is committed too.
func (a *audit) isSealed(item *record) bool {
	start := item.first("run_start")
	if start == nil || start.Worktree != nil && item.first("worktree_saved") == nil {
		return false
	}
	stages, _ := filepath.Glob(filepath.Join(a.Dir, "assembly", "subflows", start.Flow, "[0-9][0-9]-*"))
	return len(stages) > 0 && slices.ContainsFunc(item.named("stage_end"), func(e *event) bool {
		return e.Sealed && e.Stage == filepath.Base(stages[len(stages)-1])
	})
}

// finishedIn lists the work that a resume owes to carry. An item counts by its
// own record, as the donor may have died before noting it.
func (a *audit) finishedIn(donor *record) (finished []*event) {
	all := a.Run.Carry == "all"
	fresh := false // what follows work that must run again is fresh too
	for _, e := range donor.events {
		atRoot := e.Stage != "" && !strings.Contains(e.Stage, "/")
		switch {
		case !all && (e.Stage != "" && !atRoot || e.Event == "fanout_start" || e.Event == "container_carried" || e.Event == "chose"):
			return finished
		case e.Event == "item_start", e.Event == "item_done" && e.CarriedFrom != "":
			if a.isSealed(readRecord(filepath.Join(donor.dir, e.itemDir()), "")) && !donor.conflicted(e) {
				finished = append(finished, e)
			} else {
				fresh = true
			}
		case !atRoot || fresh:
		case strings.HasSuffix(e.Event, "_carried"), e.Event == "stage_end" && e.Sealed:
			finished = append(finished, e)
		case e.Event == "loop_done" && e.EndedBy == "stop":
			finished = append(finished, e)
		case e.Event == "parallel_done" && !slices.ContainsFunc(e.Branches, func(b branch) bool { return b.Cause != success }):
			finished = append(finished, e)
		}
	}
	return finished
}
