package launch

import (
	"context"
	"os"

	"bot/actors"
	"bot/assembly"
	"bot/internal/acp"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/mcp"
	"bot/internal/models"
	"bot/internal/record"
	"bot/supervision/process"
	"bot/supervision/sandbox"
)

// job is a plan on its way to this machine's actors, for a run or for a worker.
type job struct {
	Options
	Home home.Home
	Plan *assembly.Plan

	// Admission settles these. What was not asked for is nil.
	spawner *process.Spawner
	cast    *models.Cast
	servers []mcp.Definition
	policy  *sandbox.Policy
	trees   *planting
}

// admit holds the options against the plan and the machine, and writes nothing.
// Whatever its error, the job must be closed.
func (j *job) admit(ctx context.Context) (err error) {
	j.spawner = process.WarmSpawner() // it takes as long to start as all that comes before a first command
	config := models.Config{Script: j.Script, Environ: os.Environ(), MaxConnections: j.places().Requests}
	if j.cast, err = models.Resolve(ctx, j.Plan, config); err != nil {
		return err
	}
	for _, secret := range j.Fleet.Address.Secrets() {
		j.cast.Masker.Add(secret)
	}
	makePolicy := func() error { return j.makePolicy(ctx) }
	for _, check := range []func() error{j.defineServers, j.checkPrices, makePolicy, j.checkAgents} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// setup is what the actors get of an admitted job that has a directory.
func (j *job) setup(dir, scratch string, start record.RunStart) *actors.Setup {
	j.spawner.RecordIn(dir + "/" + record.GroupsDir)
	return &actors.Setup{
		Plan: j.Plan, Dir: dir, Scratch: scratch, Start: start,
		Models: j.cast.Models, Environ: j.cast.Environ, Masker: j.cast.Masker,
		Spawner: j.spawner,
		Places:  j.places(), Fanout: j.Fanout, MaxStall: j.MaxStall,
	}
}

// equip adds the sandbox, a place for worktrees and the MCP servers.
func (j *job) equip(ctx context.Context, setup *actors.Setup) error {
	if err := confine(setup, j.policy); err != nil {
		return failure.Filesystem("set up the sandbox: %w", err)
	}
	if err := j.trees.plant(setup, j.Home); err != nil {
		return failure.Filesystem("make a place for worktrees: %w", err)
	}
	return startServers(ctx, setup, j.servers)
}

func (j *job) close() {
	if j.spawner != nil {
		_ = j.spawner.Close() // a run that used it has closed it, and said how that went
	}
	j.policy.Close()
	if j.cast != nil {
		j.cast.Close()
	}
}

// checkPrices refuses a budget that the models cannot be held to.
func (j *job) checkPrices() error {
	if !j.Budget.NeedsPrices() {
		return nil
	}
	for model := range j.cast.All() {
		if info := model.Info(); info.Price == nil && info.API != assembly.OutsideProvider {
			return failure.Request("option-conflict",
				"a cost budget cannot be kept, as no price is known for %s of %s; use --max-tokens, "+
					`or give the model its dollars per million tokens in models.json, as in "cost": {"input": 3, "output": 15}`, info.ID, info.Provider)
		}
	}
	return nil
}

// checkAgents refuses a budget or a sandbox that an outside agent cannot be held to.
func (j *job) checkAgents() error {
	unmeasured := func(agent *acp.Agent, what string) error {
		return failure.Request("option-conflict", "a budget cannot be kept, as the agent %s is not known to report %s; use --deadline, "+
			"or if it does report that, say so under reports in its definition", agent.Name, what)
	}
	for agent := range j.cast.Agents() {
		switch {
		case j.Budget.NeedsPrices() && !agent.ReportsCost():
			return unmeasured(agent, "cost")
		case j.Budget.Tokens > 0 && !agent.ReportsTokens():
			return unmeasured(agent, "tokens")
		case j.Sandbox == SandboxOffline:
			return failure.Request("option-conflict", "--sandbox=offline would keep the agent %s from its model; use --sandbox, or a built-in model", agent.Name)
		}
		if err := j.policy.MayOpen(agent.State...); err != nil {
			return failure.Request("option-conflict", "the agent %s needs its state: %w", agent.Name, err)
		}
	}
	return nil
}
