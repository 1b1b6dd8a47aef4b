// Package birth does what comes between accepting a run and its run_start: the
// home's identity, the run's name and lock, its request and its copy of the
// assembly.
package birth

import (
	"cmp"
	"time"

	"bot/assembly"
	"bot/internal/build"
	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/home"
	"bot/internal/record"
	"bot/internal/request"
)

// Unborn is a run directory that is ready for its run_start, with the lock held.
type Unborn struct {
	*home.Run
	Scratch string
	Request record.Artifact
	Start   record.RunStart // as far as the home and the plan decide it
}

// Prepare makes a run's directory. If it fails, nothing of the run is left.
func Prepare(h home.Home, plan *assembly.Plan, asked request.Request) (*Unborn, error) {
	installation, err := h.Establish()
	if err != nil {
		return nil, err
	}
	run, err := h.Claim(time.Now())
	if err != nil {
		return nil, err
	}
	digest, version := files.Sum(asked.Bytes), build.Current()
	u := &Unborn{
		Run:     run,
		Request: record.Artifact{Name: "request", Ext: asked.Ext, Path: run.Dir + "/request" + asked.Ext, SHA256: digest.SHA256, Bytes: digest.Bytes},
		Start: record.RunStart{
			Record: record.Version, Runtime: version.Version, RuntimeSource: version.Source(), RuntimeDigest: version.Digest(),
			Run: run.Name, Assembly: plan.Name, AssemblyHash: plan.Hash, InstallationID: installation,
			Request: record.Request{Via: asked.Via},
		},
	}
	for _, slot := range plan.Slots {
		u.Start.Slots = append(u.Start.Slots, record.Setting{Name: slot.Name, Value: slot.Path})
	}
	if err := u.furnish(h, plan, asked); err != nil {
		return nil, u.Fail(err)
	}
	return u, nil
}

func (u *Unborn) furnish(h home.Home, plan *assembly.Plan, asked request.Request) (err error) {
	if _, err = home.ScratchRoot(); err != nil {
		return err
	}
	if u.Scratch, err = h.Scratch(u.Name); err != nil {
		return err
	}
	if err := files.Write(u.Request.Path, asked.Bytes); err != nil {
		return failure.Filesystem("keep the request: %w", err)
	}
	if err := plan.Capture(u.Dir + "/" + record.AssemblyDir); err != nil {
		return failure.Filesystem("copy the assembly: %w", err)
	}
	return nil
}

// Fail removes a run that never reached its run_start. It returns cause, unless
// the removal fails too.
func (u *Unborn) Fail(cause error) error { return cmp.Or(u.Abandon(), cause) }
