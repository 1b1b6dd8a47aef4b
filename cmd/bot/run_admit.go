package main

import (
	"slices"

	"bot/assembly"
	"bot/internal/budget"
	"bot/internal/failure"
	"bot/internal/fleet"
	"bot/internal/mcp"
	"bot/internal/models"
	"bot/supervision/sandbox"
)

// admission is what is settled about a run before anything of it is on disk.
// What was not asked for is nil.
type admission struct {
	cast    *models.Cast
	servers []mcp.Definition
	limits  budget.Limits
	policy  *sandbox.Policy
	broker  *fleet.Broker
	trees   *planting
}

// admit holds the operator's choices against the plan and the machine. Whatever
// its error, the admission must be closed.
func (l launch) admit() (a admission, err error) {
	o := l.options
	if o.tryItems.given && fansOutOnlyInChildren(l.plan) {
		return a, failure.Request("option-conflict", "--try-items cannot hold a FANOUT that an agent calls; name the flow, as in ASSEMBLY/FLOW")
	}
	config := models.Config{Script: o.script, Environ: l.inv.Environ, MaxConnections: o.places().Requests}
	if a.cast, err = models.Resolve(l.cmd.Context(), l.plan, config); err != nil {
		return a, err
	}
	if a.servers, err = o.defineServers(l.inv.home, l.plan, a.cast); err != nil {
		return a, err
	}
	if a.limits, err = o.budget.limits(a.cast); err != nil {
		return a, err
	}
	o.sandbox.hidden = o.fleet.hidden()
	if a.policy, err = o.sandbox.policy(l.inv.home, l.plan.Workdir); err != nil {
		return a, err
	}
	if err = o.admitAgents(a.cast, a.limits, a.policy); err != nil {
		return a, err
	}
	if a.broker, err = l.connectFleet(); err != nil {
		return a, err
	}
	a.trees, err = l.planWorktrees(a.policy, a.cast.Environ, a.servers)
	return a, err
}

func (a admission) close() {
	a.broker.Close()
	if a.cast != nil {
		a.cast.Close()
	}
}

func fansOutOnlyInChildren(plan *assembly.Plan) bool {
	fansOut := func(flow *assembly.Flow) bool {
		return slices.ContainsFunc(flow.Steps, func(node assembly.Node) bool {
			_, is := node.(*assembly.Fanout)
			return is
		})
	}
	return !fansOut(plan.Entry) && slices.ContainsFunc(plan.Flows, fansOut)
}
