// Package models finds, before a run is born, the model of every agent that it
// could start, and the secrets that calling them involves.
package models

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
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

	resolver *connect.Resolver
	scripted providers.Model
	chosen   map[string][]providers.Model // by intelligence
}

// Models gives the model of an agent of the plan, then its fallbacks.
func (c *Cast) Models(options assembly.Options) []providers.Model {
	if c.scripted != nil {
		return []providers.Model{c.scripted}
	}
	return c.chosen[options.Intelligence.Value]
}

// Close lets the renewal of a sign-in finish. Exiting in the middle of one would
// lose the only token that still works.
func (c *Cast) Close() { c.resolver.Close() }

// All yields every model that the run may call.
func (c *Cast) All() iter.Seq[providers.Model] {
	return slices.Values(slices.Concat(slices.Collect(maps.Values(c.chosen))...))
}

// Resolve refuses a plan unless all its agents can be served. It uses no network.
func Resolve(ctx context.Context, plan *assembly.Plan, config Config) (*Cast, error) {
	resolver := connect.New(connect.Config{Environ: config.Environ, MaxConnections: config.MaxConnections, UserAgent: "bot/" + build.Current().Version})
	cast := &Cast{resolver: resolver}
	var err error
	if config.Script != "" {
		cast.scripted, err = loadScript(config.Script, plan)
	} else {
		cast.chosen, err = resolveAll(ctx, resolver, plan)
	}
	if err != nil {
		return nil, err
	}
	cast.Environ, cast.Masker = secrets.Scrub(config.Environ, resolver.Variables()), secrets.NewMasker(config.Environ, nil)
	resolver.OnSecret(cast.Masker.Add)
	return cast, nil
}

func resolveAll(ctx context.Context, resolver *connect.Resolver, plan *assembly.Plan) (map[string][]providers.Model, error) {
	chosen := map[string][]providers.Model{}
	var refusals failure.ModelRefusals
	refused := map[[2]string]bool{}
	for agent, options := range plan.Agents() {
		name := options.Intelligence.Value
		first := plan.Config.Intelligences[name]
		chosen[name] = nil
		for _, row := range append([]assembly.Intelligence{first}, first.Fallback...) {
			model, err := resolver.Resolve(ctx, connect.Choice{Provider: row.Provider, Model: row.Model, Reasoning: row.Reasoning})
			unusable, ok := errors.AsType[*connect.Error](err)
			if err != nil && !ok {
				return nil, failure.Integrity("credentials-invalid", "%w", err)
			}
			if ok && !refused[[2]string{unusable.Code, agent.Document}] {
				refused[[2]string{unusable.Code, agent.Document}] = true
				refusals = append(refusals, refusal(agent, options.Intelligence, row, unusable))
			}
			chosen[name] = append(chosen[name], model)
		}
	}
	if len(refusals) > 0 {
		return nil, refusals
	}
	return chosen, nil
}

func refusal(agent *assembly.Agent, name assembly.Setting[string], row assembly.Intelligence, unusable *connect.Error) failure.ModelRefusal {
	return failure.ModelRefusal{
		Code: unusable.Code, Path: agent.Document,
		Message: fmt.Sprintf("The model %s of intelligence %s (%s rung) cannot be used: %v", row.Model, name.Value, name.Rung, unusable),
		Model:   row.Model, Provider: row.Provider, Rung: name.Rung,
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
