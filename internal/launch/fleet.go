package launch

import (
	"cmp"
	"context"
	"syscall"
	"time"

	"bot/actors"
	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/fleet"
	"bot/internal/record"
	"bot/internal/resume"
	"bot/supervision"
)

const usualFleetWait = 5 * time.Minute

// connectFleet gives nil for a run that stays here.
func (r *Run) connectFleet(ctx context.Context) (*fleet.Broker, error) {
	if !r.inFleet() {
		return nil, nil
	}
	if !r.Plan.FansOut() {
		return nil, failure.Request("option-conflict", "--fleet spreads the items of a FANOUT, and this flow has none; leave it out")
	}
	return fleet.Connect(ctx, r.Fleet)
}

// joinUnlessSignalled lets a signal end the wait for a broker.
func (r *Run) joinUnlessSignalled(broker *fleet.Broker, setup *actors.Setup, signals *supervision.Signals) (syscall.Signal, error) {
	if broker == nil {
		return 0, nil
	}
	sig, err := signals.During(func(ctx context.Context) error { return r.joinFleet(ctx, broker, setup) })
	if setup.Fleet != nil && (sig != 0 || err != nil) {
		setup.Fleet.Job.Abandon()
	}
	if sig != 0 {
		return sig, nil
	}
	return 0, err
}

// joinFleet makes the run's job in the broker, and offers a resume the results
// that its donors never took from there.
func (r *Run) joinFleet(ctx context.Context, broker *fleet.Broker, setup *actors.Setup) error {
	job, err := broker.Open(ctx, r.terms(setup), setup.Dir+"/"+record.AssemblyDir)
	if err != nil {
		return err
	}
	setup.Fleet = &actors.Fleet{Job: job, Notify: func(reason string) {
		if setup.Observe == nil { // a display says it otherwise
			go r.Notify(reason)
		}
	}}
	if r.carry == nil {
		return nil
	}
	job.Succeed(ctx, fleet.JobOf(r.Donor, setup.Start.InstallationID))
	return r.carry.AddSalvage(func(run string) (resume.Salvage, error) {
		dir := setup.Dir + "/" + record.IncomingDir + "/" + run
		children, err := job.Salvage(ctx, fleet.JobOf(run, setup.Start.InstallationID), dir)
		return resume.Salvage{Dir: dir, Children: children}, err
	})
}

func (r *Run) terms(setup *actors.Setup) fleet.Terms {
	start := setup.Start
	start.Flow, start.Slots, start.Flags, start.Redo, start.Correlation = r.Plan.Entry.Name, nil, nil, nil, ""
	return fleet.Terms{
		Job: fleet.JobOf(start.Run, start.InstallationID), Start: start, Sandbox: r.Sandbox,
		Budget: setup.Budget, MaxStall: setup.MaxStall,
		Width: setup.Fanout.Width, MaxFailed: setup.Fanout.MaxFailed, FailureStreak: setup.Fanout.FailureStreak,
		Patience: cmp.Or(r.FleetWait, usualFleetWait),
	}
}

// leaveFleet clears the broker, unless it may hold paid work for a resume.
func (r *Run) leaveFleet(setup *actors.Setup, result actors.Result) {
	if setup.Fleet == nil {
		return
	}
	_ = files.Remove(setup.Dir + "/" + record.IncomingDir) // or else with the run
	job := setup.Fleet.Job
	if result.Ending.OK() {
		job.DiscardForebears()
	}
	if err := job.Close(setup.Fleet.Unclaimed); err != nil {
		r.Notify("the run's queue is still in the broker, and a later run removes it after a week: " + err.Error())
	}
}
