package launch

import (
	"context"
	"errors"

	"bot/actors"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/supervision/sandbox"
)

func (j *job) makePolicy(ctx context.Context) error {
	if j.Sandbox == "" && len(j.AllowWrite) > 0 {
		return failure.Request("option-required", "--allow-write confines nothing by itself; add --sandbox")
	}
	if j.Sandbox == "" || j.Sandbox == SandboxOff {
		return nil
	}
	scratch, err := home.ScratchRootPath()
	if err != nil {
		return err
	}
	hidden := append(credentialPaths(ctx), j.Home.Dir, scratch)
	if j.Fleet.Credentials != "" { // an agent could otherwise send work to a worker that has no sandbox
		hidden = append(hidden, j.Fleet.Credentials)
	}
	j.policy, err = sandbox.New(sandbox.Config{Offline: j.Sandbox == SandboxOffline, Workspace: j.Plan.Workdir, AllowWrite: j.AllowWrite, Hidden: hidden})
	if err != nil {
		return failure.Request("value-invalid", "%w", err)
	}
	return nil
}

// confine puts a run that has its directory under policy.
func confine(setup *actors.Setup, policy *sandbox.Policy) (err error) {
	if policy == nil {
		return nil
	}
	setup.Sandbox = policy
	if setup.Overrides, err = policy.Caches(setup.Scratch + "/cache"); err != nil {
		return err
	}
	setup.Spawner.Confine(policy.Reading())
	return errors.Join(policy.Reveal(setup.Dir), policy.Reveal(setup.Scratch))
}
