// Package models finds, before a run is born, the model of every agent that it
// could start, and the secrets that calling them involves.
package models

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"bot/assembly"
	"bot/internal/build"
	"bot/internal/failure"
	"bot/internal/secrets"
	"bot/internal/text"
	"bot/providers"
	"bot/providers/connect"
	"bot/providers/script"
)

// Config is what the caller decides about models.
type Config struct {
	Script         string // a file of turns that stands in for every model, or ""
	Environ        []string
	MaxConnections int
}

// Cast is a run's models.
type Cast struct {
	Environ []string // the caller's, without its credentials
	Masker  *secrets.Masker

	scripted providers.Model
	chosen   map[connect.Choice]providers.Model
}

// Model gives the model of an agent of the plan.
func (c *Cast) Model(options assembly.Options) providers.Model {
	if c.scripted != nil {
		return c.scripted
	}
	return c.chosen[choice(options)]
}

func choice(options assembly.Options) connect.Choice {
	return connect.Choice{Provider: options.Provider.Value, Model: options.Model.Value, Reasoning: options.Reasoning.Value}
}

// Resolve refuses a plan unless all its agents can be served. It uses no network.
func Resolve(ctx context.Context, plan *assembly.Plan, config Config) (*Cast, error) {
	resolver := connect.New(connect.Config{Environ: config.Environ, MaxConnections: config.MaxConnections, UserAgent: "bot/" + build.Current().Version})
	cast := &Cast{}
	var err error
	if config.Script != "" {
		cast.scripted, err = loadScript(config.Script, plan)
	} else {
		cast.chosen, err = resolveAll(ctx, resolver, plan)
	}
	if err != nil {
		return nil, err
	}
	cast.Environ, cast.Masker = secrets.Scrub(config.Environ, resolver.Variables()), secrets.NewMasker(config.Environ, resolver.Secrets())
	return cast, nil
}

func resolveAll(ctx context.Context, resolver *connect.Resolver, plan *assembly.Plan) (map[connect.Choice]providers.Model, error) {
	chosen := map[connect.Choice]providers.Model{}
	var refusals failure.ModelRefusals
	refused := map[[2]string]bool{}
	for agent, options := range plan.Agents() {
		model, err := resolver.Resolve(ctx, choice(options))
		if unusable, ok := errors.AsType[*connect.Error](err); ok {
			if key := [2]string{unusable.Code, agent.Document}; !refused[key] {
				refused[key], refusals = true, append(refusals, refusal(agent, options, unusable))
			}
		} else if err != nil {
			return nil, failure.Integrity("credentials-invalid", "%w", err)
		}
		chosen[choice(options)] = model
	}
	if len(refusals) > 0 {
		return nil, refusals
	}
	return chosen, nil
}

func refusal(agent *assembly.Agent, options assembly.Options, unusable *connect.Error) failure.ModelRefusal {
	return failure.ModelRefusal{
		Code: unusable.Code, Path: agent.Document,
		Message: fmt.Sprintf("The model %s of intelligence %s (%s rung) cannot be used: %v", options.Model.Value, options.Intelligence.Value, options.Model.Rung, unusable),
		Model:   options.Model.Value, Provider: options.Provider.Value, Rung: options.Model.Rung,
		Cause: unusable.Cause, Action: unusable.Action,
	}
}

func loadScript(path string, plan *assembly.Plan) (providers.Model, error) {
	model, err := script.Load(path)
	if err != nil {
		code := assembly.RequestInvalid
		if errors.Is(err, fs.ErrNotExist) {
			code = assembly.PathMissing
		}
		return nil, assembly.Refusals{{Code: code, Path: path, Message: err.Error()}}
	}
	documents := make([]string, len(plan.Files))
	for i, file := range plan.Files {
		documents[i] = file.Path
	}
	for _, named := range script.Documents(model) {
		if _, found := slices.BinarySearch(documents, named); found {
			continue
		}
		message := fmt.Sprintf("The script has turns for %s, which is not in the assembly. Name a stage's document by its path from the assembly's root.", named)
		if near := text.Suggest(named, documents); near != "" {
			message += " Did you mean " + near + "?"
		}
		return nil, assembly.Refusals{{Code: assembly.RequestInvalid, Path: path, Message: message}}
	}
	return model, nil
}
