package record

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"
)

// UnrecordedCall is an agent's call that has a directory and no subflow_call.
type UnrecordedCall struct {
	At
	Call int
}

// Dir is the call's run directory, relative to its caller's.
func (c UnrecordedCall) Dir() string { return c.ChildDir(c.Call) }

// UnrecordedCalls looks on disk, since a call is recorded only as it ends. The
// summary is of the record in runDir, or in its child. With an error it still
// gives the calls that it could list.
func (s *Summary) UnrecordedCalls(runDir, child string) (calls []UnrecordedCall, failed error) {
	for _, stage := range s.Stages {
		if stage.over() {
			continue
		}
		start := stage.Attempts[len(stage.Attempts)-1].Start
		if start.Slots == nil || start.Slots.Subflows == "" {
			continue
		}
		entries, err := ListBeneath(runDir, Within(child, start.CallsDir()))
		if !errors.Is(err, fs.ErrNotExist) { // as it is until the first call
			failed = cmp.Or(failed, err)
		}
		recorded := map[string]bool{}
		for _, call := range s.Calls {
			recorded[call.Child] = true
		}
		first := len(calls)
		for _, entry := range entries {
			if call, err := strconv.Atoi(entry.Name()); err == nil && call > 0 && !recorded[start.ChildDir(call)] {
				calls = append(calls, UnrecordedCall{start.At, call})
			}
		}
		slices.SortFunc(calls[first:], func(a, b UnrecordedCall) int { return a.Call - b.Call })
	}
	return calls, failed
}
