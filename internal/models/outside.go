package models

import (
	"context"
	"errors"
	"iter"

	"bot/assembly"
	"bot/internal/acp"
	"bot/providers"
	"bot/providers/connect"
)

// found is the outcome of trying an outside agent, which is done once a row.
type found struct {
	agent *acp.Agent
	err   error
}

func (c *Cast) outsideAgent(ctx context.Context, config *assembly.Config, stage *assembly.Agent, row assembly.Intelligence, environ []string) (providers.Source, error) {
	if stage.Narrowed() {
		return nil, &connect.Error{
			Code: connect.ModelUnresolved, Cause: "an outside agent brings its own tools, so it cannot be held to the stage's tools key",
			Action: "remove that key, or give the stage an intelligence of built-in models",
		}
	}
	key := [2]string{row.Model, row.Reasoning}
	f, tried := c.outside[key]
	if !tried {
		if f.agent, f.err = acp.Find(config, row, environ, c.Masker); f.err == nil {
			f.err = f.agent.Probe(ctx, c.scrub(environ), c.Masker)
		}
		c.outside[key] = f
	}
	if unusable, ok := errors.AsType[*acp.Unusable](f.err); ok {
		code := connect.ModelUnresolved
		if unusable.SignedOut {
			code = connect.CredentialMissing
		}
		return nil, &connect.Error{Code: code, Cause: unusable.Cause, Action: unusable.Action}
	}
	return f.agent, f.err
}

// Agents yields every outside agent that the run may start.
func (c *Cast) Agents() iter.Seq[*acp.Agent] {
	return func(yield func(*acp.Agent) bool) {
		for _, f := range c.outside {
			if !yield(f.agent) {
				return
			}
		}
	}
}
