package audit

import (
	"slices"
	"syscall"
	"time"

	"bot/soak/scenario"
)

// checkEnding has the process's exit, the recorded exits and causes, and the
// signals that were sent all tell one story.
func checkEnding(a *audit) {
	if a.KilledBy != 0 && !a.wasSent(a.KilledBy) {
		a.violated("it died of %v, which was not sent", a.KilledBy)
	}
	if a.root == nil {
		if a.KilledBy == 0 && !a.wasSent(syscall.Signal(a.Exit-128)) {
			a.violated("it exited %d with no record: %s", a.Exit, a.Stderr)
		}
		return
	}
	switch end := a.root.end(); {
	case a.killed():
	case a.KilledBy != 0:
		a.violated("it had been born, yet died of %v", a.KilledBy)
	case end == nil || end.Exit == nil || *end.Exit != a.Exit:
		a.violated("it exited %d, which its record does not say: %s", a.Exit, a.Stderr)
	case a.Exit != 0 && (a.Stdout != "" || a.Stderr == ""):
		a.violated("it exited %d, with %q on stdout and %q on stderr", a.Exit, a.Stdout, a.Stderr)
	}
	for _, r := range a.all {
		a.checkCauses(r)
	}
}

func (a *audit) checkCauses(r *record) {
	signal := r.first("signal")
	if root := a.root.first("signal"); signal != nil && !r.carried {
		if !a.wasSent(syscall.Signal(signal.Signal)) || root == nil || root.Signal != signal.Signal {
			a.violated("%s records signal %d, which the run did not get", r.name, signal.Signal)
		}
		if end := r.end(); end != nil && end.Cause != signalled {
			a.violated("%s records a signal, and ends with %s", r.name, end.Cause)
		}
	}
	for _, e := range r.named("run_end", "stage_end", "fanout_done", "item_done") {
		exits := exitsOf(e.Cause)
		if e.Cause == signalled && signal != nil && signal.Seq < e.Seq {
			exits = []int{128 + signal.Signal}
		}
		if e.Exit == nil || !slices.Contains(exits, *e.Exit) {
			a.violated("%s: %v has an exit that does not go with the cause %q", r.name, e, e.Cause)
		}
	}
}

func exitsOf(cause string) []int {
	switch cause {
	case success:
		return []int{0}
	case "refused", "exhausted", "rejected", "blocked":
		return []int{1}
	case "timeout":
		return []int{1, 2}
	case "fault":
		return []int{2}
	}
	return nil
}

// checkFate has the run end in a way that its assembly and its model allow.
func checkFate(a *audit) {
	end, fate := a.root.end(), a.Run.Fate
	held, hurried := len(a.Sent) > 0 && a.Run.Strike.Held, slices.Contains(fate.Causes, "timeout")
	switch {
	case end == nil || end.Cause == signalled:
	case end.Cause == success && fate.Doomed:
		a.violated("it passed, though a stage had to fail")
	case end.Cause == success && held && !hurried:
		a.violated("it passed, though it was held until a signal came")
	case end.Cause == "fault" && held && hurried: // a backoff would have outlasted the timeout
	case end.Cause != success && !slices.Contains(fate.Causes, end.Cause):
		a.violated("it ended with %s, for no reason that the case gave it: %s", end.Cause, a.Stderr)
	}
}

// checkPromptExit counts from the signal, or from when a stopped run was let go on.
func checkPromptExit(a *audit) {
	if a.Hung {
		a.violated("it hung")
	}
	var from time.Time
	for _, sent := range a.Sent {
		if from.IsZero() && scenario.Ends(sent.Signal) || !from.IsZero() && sent.Signal == syscall.SIGCONT {
			from = sent.At
		}
	}
	if !from.IsZero() {
		a.Response = a.Exited.Sub(from)
	}
	if a.Limit > 0 && a.Response > a.Limit {
		a.violated("it exited %v after the signal", a.Response.Round(time.Millisecond))
	}
}
