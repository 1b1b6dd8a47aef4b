// Package launch takes a run from its command's options to the actors. A start,
// a resume and a trial are a Run; a fleet's Worker serves the items of others.
// Each is a job, so a guard rail that is added to job.admit holds for them all.
package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"bot/actors"
	"bot/assembly"
	"bot/internal/control"
	"bot/internal/failure"
	"bot/internal/heap"
	"bot/internal/home"
	"bot/internal/progress"
	"bot/internal/record"
	"bot/internal/request"
	"bot/internal/resume"
	"bot/internal/secrets"
	"bot/supervision"
)

// Run is a root run whose assembly and request are accepted. Start and Resume
// make one, and the caller fills in how it is shown and what a resume keeps.
type Run struct {
	job
	Donor  string        // the run that it continues, if any
	Choice resume.Choice // of this resume, or of any that continues a trial

	Settings []record.Setting // of the command line, for a resume
	Progress progress.Mode
	Notify   func(news string) // tells a person

	intelligence string // as --intelligence names it
	request      request.Request
	carry        *resume.Plan
	donorTrees   *record.Summary // of a donor that had a worktree
	lastInTree   string          // the run whose ignored files it inherits
}

// Result is how a Run went.
type Result = actors.Result

// Start reads a new run. The request is the task file's, else argument, else
// standard input's.
func Start(inv assembly.Invocation, argument *string, o Options) (*Run, error) {
	r, err := read(inv, o)
	if err != nil {
		return nil, err
	}
	r.Choice.All = o.trial() // a trial is there to be carried
	r.request, err = request.Read(argument, r.Plan.Task, os.Stdin)
	return r, err
}

func read(inv assembly.Invocation, o Options) (*Run, error) {
	if inv.Scripted = o.Script != ""; o.inFleet() {
		inv.Share = assembly.AllButItems
	}
	plan, refusals := assembly.Read(inv)
	if len(refusals) > 0 {
		return nil, refusals
	}
	r := &Run{job: job{Options: o, Home: home.Home{Dir: inv.Home}, Plan: plan}}
	for _, flag := range inv.Flags {
		if flag.Name == "intelligence" {
			r.intelligence = flag.Value
		}
	}
	return r, nil
}

// Execute admits the run, runs it to its end, has deliver print the result, and
// gives the exit code. Nothing is left of a run that is refused.
func (r *Run) Execute(ctx context.Context, deliver func(dir string, result Result) error) (exit int, err error) {
	secrets.HideProcess()
	heap.Pace()
	defer r.close()
	if err := r.checkTrial(); err != nil {
		return 0, err
	}
	if err := r.admit(ctx); err != nil {
		return 0, err
	}
	r.noteOtherIntelligence()
	r.noteEmptyTmp()
	if err := r.planWorktrees(ctx); err != nil {
		return 0, err
	}
	broker, err := r.connectFleet(ctx)
	if err != nil {
		return 0, err
	}
	defer broker.Close()

	signals := supervision.CatchSignals()
	claim, setup, err := r.claim()
	if err != nil {
		return 0, err
	}
	sig, err := r.equipUnlessSignalled(ctx, setup, signals)
	if sig == 0 && err == nil {
		sig, err = r.joinUnlessSignalled(broker, setup, signals)
	}
	if sig != 0 {
		exit = record.SignalExit(sig)
	}
	if sig != 0 || err != nil {
		dismantle(setup)
		return exit, cmp.Or(claim.Abandon(), err)
	}

	display := progress.Show(r.Progress, os.Stderr, setup.Dir)
	setup.Observe = display.Observer()
	result := r.perform(setup, signals)
	if result.Start == nil {
		return 0, cmp.Or[error](claim.Abandon(), failure.Filesystem("start the run: %s", result.Ending.Reason))
	}
	_ = claim.Release() // a lock that stays behind is dead once this process is
	sig, err = signals.Deliver(func() error {
		display.Close()
		for why := range setup.SkippedSkills.Range {
			r.Notify(fmt.Sprint("agents were not given the workspace's ", why))
		}
		return deliver(setup.Dir, result)
	})
	if sig != 0 && result.Ending.OK() {
		return record.SignalExit(sig), nil
	}
	return result.Ending.Exit, err
}

// noteOtherIntelligence warns, before they are paid for, of items that
// --intelligence does not reach.
func (r *Run) noteOtherIntelligence() {
	if r.intelligence == "" || !r.Plan.FansOut() {
		return
	}
	for agent, options := range r.Plan.Agents() {
		if other := options.Intelligence.Value; other != r.intelligence {
			r.Notify(fmt.Sprintf("--intelligence does not reach subflows or FANOUT items, so %s uses %s; "+
				"change that in the assembly or the home's config.yaml", agent.Document, other))
			return
		}
	}
}

// checkTrial refuses a trial that would hold nothing back.
func (r *Run) checkTrial() error {
	fansOut := func(flow *assembly.Flow) bool {
		return slices.ContainsFunc(flow.Steps, func(node assembly.Node) bool {
			_, is := node.(*assembly.Fanout)
			return is
		})
	}
	if r.trial() && !fansOut(r.Plan.Entry) && slices.ContainsFunc(r.Plan.Flows, fansOut) {
		return failure.Request("option-conflict", "--try-items cannot hold a FANOUT that an agent calls; name the flow, as in ASSEMBLY/FLOW")
	}
	return nil
}

// equipUnlessSignalled lets a signal end the wait for MCP servers. Without any
// there is no wait, and a signal is left for the run to record.
func (r *Run) equipUnlessSignalled(ctx context.Context, setup *actors.Setup, signals *supervision.Signals) (syscall.Signal, error) {
	if len(r.servers) == 0 {
		return 0, r.equip(ctx, setup)
	}
	sig, err := signals.During(func(ctx context.Context) error { return r.equip(ctx, setup) })
	if sig != 0 {
		return sig, nil
	}
	return 0, err
}

// dismantle undoes equip for a run that will not start, whose refusal says what matters.
func dismantle(setup *actors.Setup) {
	if trees := setup.Worktrees; trees != nil {
		trees.Give(trees.Root)
		_ = trees.Clear(context.Background())
	}
	_, _ = setup.Spawner.Close(), os.RemoveAll(setup.Scratch)
}

func (r *Run) perform(setup *actors.Setup, signals *supervision.Signals) Result {
	// Some filesystems hold no sockets. The run is still worth running, and a
	// command to it says that it cannot be reached.
	setup.Control, _ = control.Listen(r.Home.Control(setup.Start.Run))
	defer setup.Control.Close()
	if r.Plan.Serial() && os.Getenv("GOMAXPROCS") == "" {
		// A second thread would be woken at every step, to find nothing to do.
		runtime.GOMAXPROCS(1)
	}
	result := actors.Execute(supervision.NewSystem(supervision.Logger(setup.Masker.Mask)), signals, setup)
	r.leaveFleet(setup, result)
	return result
}
