package main

import (
	"bot/internal/acp"
	"bot/internal/budget"
	"bot/internal/failure"
	"bot/internal/models"
	"bot/supervision/sandbox"
)

// admitAgents refuses a budget or a sandbox that an outside agent cannot be held to.
func (o *runOptions) admitAgents(cast *models.Cast, limits budget.Limits, policy *sandbox.Policy) error {
	unmeasured := func(agent *acp.Agent, what string) error {
		return failure.Request("option-conflict", "a budget cannot be kept, as the agent %s is not known to report %s; use --deadline, "+
			"or if it does report that, say so under reports in its definition", agent.Name, what)
	}
	for agent := range cast.Agents() {
		switch {
		case limits.NeedsPrices() && !agent.ReportsCost():
			return unmeasured(agent, "cost")
		case limits.Tokens > 0 && !agent.ReportsTokens():
			return unmeasured(agent, "tokens")
		case o.sandbox.mode == "offline":
			return failure.Request("option-conflict", "--sandbox=offline would keep the agent %s from its model; use --sandbox, or a built-in model", agent.Name)
		}
		if err := policy.MayOpen(agent.State...); err != nil {
			return failure.Request("option-conflict", "the agent %s needs its state: %w", agent.Name, err)
		}
	}
	return nil
}
