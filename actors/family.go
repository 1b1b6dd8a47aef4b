// Package actors runs an assembly. A run supervises stages and containers; a
// stage supervises its session, checks, hooks and tmp watcher. One journal and
// one governor serve a run and every child run beneath it.
package actors

import (
	"os/exec"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"bot/assembly"
	"bot/internal/budget"
	"bot/internal/control"
	"bot/internal/envvar"
	"bot/internal/files"
	"bot/internal/mcp"
	"bot/internal/record"
	"bot/internal/resume"
	"bot/internal/scratch"
	"bot/internal/secrets"
	"bot/internal/tools"
	"bot/messages"
	"bot/providers"
	"bot/supervision"
	"bot/supervision/process"
	"bot/supervision/sandbox"
)

// Setup is a root run that is ready to be born: its directory holds the request
// and the copy of the assembly.
type Setup struct {
	Plan    *assembly.Plan
	Dir     string // the run directory
	Scratch string // the run's entry in the scratch root
	Start   record.RunStart
	Request record.Artifact
	IDFile  string
	Resume  *resume.Plan // nil unless it continues a donor

	Models    func(assembly.Options) []providers.Source // the chosen one, then its fallbacks
	Environ   []string                                  // the caller's, already scrubbed
	Masker    *secrets.Masker
	Spawner   *process.Spawner
	Servers   *mcp.Servers // nil if no agent lists any
	Places    Places
	Fanout    FanoutRules
	Worktrees *Worktrees // nil works in the workspace itself
	Fleet     *Fleet     // nil runs every item here

	Budget    budget.Limits
	SpendDir  string          // the home's daybook
	MaxStall  int             // repeats in a row with one output that end a LOOP; 0 is no limit
	Sandbox   *sandbox.Policy // nil confines nothing
	Overrides []string        // variables for every process, over the caller's
	Control   *control.Channel

	// Observe sees every batch of events once it is written. It must not block.
	Observe func([]record.Entry)
	// SkippedSkills gains a key for each reason why a workspace's SKILL.md made no skill.
	SkippedSkills sync.Map
	// LockLost tells of a run lock that can no longer be held.
	LockLost <-chan error
}

// Places bounds what may be in flight at once, run-wide.
type Places struct {
	Requests, Processes int
	Agents              int // outside ones, at work or held
	Gates               int // 0 is no bound of their own
}

// FanoutRules are the operator's, for every FANOUT.
type FanoutRules struct {
	Width         int  // 0 leaves each its own
	MaxFailed     *int // nil leaves each its own
	FailureStreak int  // failed items in a row after which no more start; 0 is no limit
	TryItems      int  // items that the root run may start; 0 is no limit
}

// family is what a root run and all the runs beneath it share. It never changes.
type family struct {
	*Setup
	journal, governor     *actor.PID
	treasurer, dispatcher *actor.PID // the second only in a fleet
	assemblyDir           string
	declaredSlots         []tools.Slot
	environ, agentEnviron []string // beneath a stage's own slots
	bashPath              string   // "" if there is none
	twins                 files.Twins
	library               scratch.Library
	briefings             sync.Map // briefingKey to *briefing; a cache of pure results
}

// Result is how a root run went.
type Result struct {
	Start    *record.RunStart // nil if the run was never born
	End      *record.RunEnd   // nil if its record could not be finished
	Ending   messages.Ending
	Output   *record.Artifact
	Progress Progress
	Change   *record.Change // of its worktree
}

// Execute runs a root run to its end. Signals reach it as messages.
func Execute(system *supervision.System, signals *supervision.Signals, setup *Setup) Result {
	f := newFamily(setup)
	lost := f.startServices(system)

	workdir, ended := f.Plan.Workdir, make(chan messages.Done, 1)
	root := newRun(frame{family: f, dir: f.Dir, flow: f.Plan.Entry, depth: assembly.RootDepth, workspace: workdir, workdir: workdir}.inOwnTree(), f.Start, f.Request)
	pid := system.Start(root, func(done messages.Done) { ended <- done })
	signals.Forward(system, pid)
	halt := func(err error) { system.Send(pid, messages.Halt{Ending: messages.Faulted(err).ForTheRun()}) }
	for {
		select {
		case err := <-f.LockLost:
			f.LockLost = nil
			halt(err)
		case err := <-lost:
			halt(err)
			system.Send(pid, messages.Kill{})
		case done := <-ended:
			return root.result(done)
		}
	}
}

func (r *run) result(done messages.Done) Result {
	result := Result{End: done.End, Ending: done.Ending, Progress: r.course.Progress, Change: done.Change}
	if r.opened {
		result.Start = r.start
	}
	if len(done.Outputs) > 0 {
		result.Output = &done.Outputs[0]
	}
	return result
}

// ownedVariables are never inherited, even by a process that is given no value
// for them: a nested run must not see its caller's.
var ownedVariables = []string{"PWD", "INPUT", "OUTPUT", "TMP", "TMPDIR", "SKILLS", "SUBFLOWS", "BOT_RUN_ID"}

func newFamily(setup *Setup) *family {
	f := &family{Setup: setup, assemblyDir: setup.Dir + "/" + record.AssemblyDir}
	for _, slot := range f.Plan.Slots {
		f.declaredSlots = append(f.declaredSlots, tools.Slot{Name: slot.Env, Value: slot.Path})
	}
	inherited := envvar.Without(envvar.Overlay(f.Environ, f.Overrides), ownedVariables...)
	ours := withSlots([]string{"BOT_RUN_ID=" + f.Start.Run}, f.declaredSlots)
	f.environ = envvar.Overlay(inherited, ours)
	f.agentEnviron = envvar.Overlay(envvar.Overlay(inherited, unattended), ours) // a slot may be named visual
	if path, err := exec.LookPath("bash"); err == nil {
		// A bash that is not told $SHELL looks its user up at every start, perhaps over the network.
		f.bashPath, f.agentEnviron = path, envvar.Overlay([]string{"SHELL=" + path}, f.agentEnviron)
	}
	return f
}
