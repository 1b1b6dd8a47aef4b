// Package audit judges what a run left behind. It shares no code with the
// runtime, so that one mistake cannot both write a record and pass it.
package audit

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"bot/soak/scenario"
)

// Evidence is what was seen of a run from outside.
type Evidence struct {
	Run     scenario.Run
	Dir     string // the run directory; "" if no record names this run
	TempDir string // its $TMPDIR, where the handles of $TMP go
	Donor   string // the directory of the run that it resumed
	// DonorRecord is the donor's record as it was before.
	DonorRecord []byte `json:"-"`

	Sent     []Sent
	Exited   time.Time
	Exit     int            // -1 if killed
	KilledBy syscall.Signal // 0 if it exited
	Hung     bool           // it had to be ended
	Stdout   string
	Stderr   string

	Beats     []scenario.Beat
	Survivors []string
	Strays    []string // entries of the home's runs/ that no run accounts for

	// Limit is how soon after a signal the run must exit; 0 is any time.
	Limit time.Duration
}

// Sent is a signal or a command that was sent to a run.
type Sent struct {
	Signal  syscall.Signal
	Command string
	At      time.Time
}

func (e *Evidence) wasSent(signal syscall.Signal) bool {
	return slices.ContainsFunc(e.Sent, func(s Sent) bool { return s.Signal == signal })
}

// Violation is a broken invariant.
type Violation struct{ Check, Detail string }

// Verdict is what the audit made of a run.
type Verdict struct {
	Violations []Violation
	Ending     string        // a cause, "killed" or "unborn"
	Unfinished bool          // it left work for a resume
	Carried    int           // stages, containers and items
	Response   time.Duration // from a signal to the exit
}

type audit struct {
	*Evidence
	Verdict
	check string
	root  *record
	all   []*record // the root and every child, those carried too
}

func (a *audit) violated(format string, args ...any) {
	a.Violations = append(a.Violations, Violation{a.check, fmt.Sprintf(format, args...)})
}

// killed reports whether the run had no chance to finish anything.
func (a *audit) killed() bool { return a.KilledBy == syscall.SIGKILL }

// A check is one invariant.
type check struct {
	name      string
	needsRoot bool
	run       func(*audit)
}

var checks = []check{
	{"record", true, checkRecords},
	{"seq", true, checkSeq},
	{"ending", false, checkEnding},
	{"fate", true, checkFate},
	{"after-signal", true, checkNothingAfterSignal},
	{"paused", true, checkNothingWhilePaused},
	{"unrecorded", true, checkWorkIsRecorded},
	{"processes", false, checkProcesses},
	{"lock", false, checkLock},
	{"tmp", true, checkTmp},
	{"hashes", true, checkHashes},
	{"resume", true, checkResume},
	{"worktrees", true, checkWorktrees},
	{"prompt-exit", false, checkPromptExit},
}

// Judge checks every invariant.
func Judge(e *Evidence) Verdict {
	a := &audit{Evidence: e, Verdict: Verdict{Ending: "unborn", Unfinished: true}}
	if e.Dir != "" {
		a.root, a.all = readFamily(e.Dir)
		a.Ending = "killed"
		if end := a.root.end(); end != nil {
			a.Ending = end.Cause
			a.Unfinished = end.Cause != success || slices.ContainsFunc(a.root.named("item_done", "item_conflict"), func(e *event) bool { return e.Cause != success })
		}
	}
	for _, c := range checks {
		if a.root != nil || !c.needsRoot {
			a.check = c.name
			c.run(a)
		}
	}
	return a.Verdict
}

// Records checks only the files of a run that ended by itself, having printed answer.
func Records(dir, answer string, exit int) []Violation {
	a := &audit{Evidence: &Evidence{Dir: dir, Stdout: answer, Exit: exit}}
	a.root, a.all = readFamily(dir)
	for _, c := range checks {
		if a.check = c.name; slices.Contains([]string{"record", "seq", "hashes"}, c.name) {
			c.run(a)
		}
	}
	return a.Violations
}
