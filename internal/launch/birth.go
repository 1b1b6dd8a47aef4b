package launch

import (
	"cmp"
	"time"

	"bot/actors"
	"bot/internal/build"
	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/home"
	"bot/internal/record"
	"bot/internal/resume"
)

// claim makes the run's directory, locked and ready for its run_start. If it
// fails, nothing of the run is left.
func (r *Run) claim() (*home.Run, *actors.Setup, error) {
	installation, err := r.Home.Establish()
	if err != nil {
		return nil, nil, err
	}
	claim, err := r.Home.Claim(time.Now())
	if err != nil {
		return nil, nil, err
	}
	digest := files.Sum(r.request.Bytes)
	kept := record.Artifact{Name: "request", Ext: r.request.Ext, Path: claim.Dir + "/request" + r.request.Ext, SHA256: digest.SHA256, Bytes: digest.Bytes}
	scratch, err := r.furnish(claim, kept.Path)
	if err != nil {
		return nil, nil, cmp.Or(claim.Abandon(), err)
	}
	setup := r.setup(claim.Dir, scratch, r.start(claim.Name, installation))
	setup.Request, setup.IDFile, setup.Resume, setup.LockLost = kept, r.IDFile, r.carry, claim.Lost()
	setup.Budget, setup.SpendDir = r.Budget, r.Home.Spend()
	return claim, setup, nil
}

func (r *Run) furnish(claim *home.Run, requestPath string) (scratch string, err error) {
	if _, err = home.ScratchRoot(); err != nil {
		return "", err
	}
	if scratch, err = r.Home.Scratch(claim.Name); err != nil {
		return "", err
	}
	if err := files.Write(requestPath, r.request.Bytes); err != nil {
		return "", failure.Filesystem("keep the request: %w", err)
	}
	if err := r.Plan.Capture(claim.Dir + "/" + record.AssemblyDir); err != nil {
		return "", failure.Filesystem("copy the assembly: %w", err)
	}
	return scratch, nil
}

// start is the run_start, as far as it is decided before the actors have it.
func (r *Run) start(name, installation string) record.RunStart {
	start := signed(record.RunStart{
		Record: record.Version, Run: name, Assembly: r.Plan.Name, AssemblyHash: r.Plan.Hash, InstallationID: installation,
		Request: record.Request{Via: r.request.Via}, Correlation: r.Correlation,
		ContinuedFrom: r.Donor, Redo: r.Choice.Redo, Flags: r.Settings,
	})
	for _, slot := range r.Plan.Slots {
		start.Slots = append(start.Slots, record.Setting{Name: slot.Name, Value: slot.Path})
	}
	if r.Choice.All {
		start.Flags = append(start.Flags, resume.CarryAll)
	}
	if r.Script != "" {
		start.ModelSource = scripted
	}
	return start
}

// scripted is the model source of a run that plays a script.
const scripted = "scripted"

// signed names this program as the runtime.
func signed(start record.RunStart) record.RunStart {
	version := build.Current()
	start.Runtime, start.RuntimeSource, start.RuntimeDigest = version.Version, version.Source(), version.Digest()
	return start
}
