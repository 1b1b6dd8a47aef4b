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
	chosen   map[string][]providers.Source // by intelligence
	outside  map[[2]string]found           // by model and reasoning
}

// Models gives the model of an agent of the plan, then its fallbacks.
func (c *Cast) Models(options assembly.Options) []providers.Source {
	if c.scripted != nil {
		return []providers.Source{c.scripted}
	}
	return c.chosen[options.Intelligence.Value]
}

// Close lets the renewal of a sign-in finish. Exiting in the middle of one would
// lose the only token that still works.
func (c *Cast) Close() { c.resolver.Close() }

// All yields every model that the run may call.
func (c *Cast) All() iter.Seq[providers.Source] {
	return slices.Values(slices.Concat(slices.Collect(maps.Values(c.chosen))...))
}

// Resolve refuses a plan unless all its agents can be served. It starts each
// outside agent once, and itself uses no network.
func Resolve(ctx context.Context, plan *assembly.Plan, config Config) (*Cast, error) {
	resolver := connect.New(connect.Config{Environ: config.Environ, MaxConnections: config.MaxConnections, UserAgent: "bot/" + build.Current().Version})
	cast := &Cast{resolver: resolver, Masker: secrets.NewMasker(config.Environ, nil), outside: map[[2]string]found{}}
	var err error
	if config.Script != "" {
		cast.scripted, err = loadScript(config.Script, plan)
	} else {
		cast.chosen, err = cast.resolveAll(ctx, plan, config.Environ)
	}
	if err != nil {
		return nil, err
	}
	cast.Environ = cast.scrub(config.Environ)
	resolver.OnSecret(cast.Masker.Add)
	return cast, nil
}

// KnownSecrets masks what a run would from its start: the secrets of environ and
// of Pi's files. It runs no command and uses no network.
func KnownSecrets(environ []string) *secrets.Masker {
	masker, resolver := secrets.NewMasker(environ, nil), connect.New(connect.Config{Environ: environ})
	defer resolver.Close()
	resolver.OnSecret(masker.Add)
	return masker
}

func (c *Cast) scrub(environ []string) []string {
	return secrets.Scrub(environ, c.resolver.Variables())
}

func (c *Cast) resolve(ctx context.Context, config *assembly.Config, agent *assembly.Agent, row assembly.Intelligence, environ []string) (providers.Source, error) {
	if row.Provider == assembly.OutsideProvider {
		return c.outsideAgent(ctx, config, agent, row, environ)
	}
	return c.resolver.Resolve(ctx, connect.Choice{Provider: row.Provider, Model: row.Model, Reasoning: row.Reasoning})
}

func (c *Cast) resolveAll(ctx context.Context, plan *assembly.Plan, environ []string) (map[string][]providers.Source, error) {
	chosen := map[string][]providers.Source{}
	var refusals failure.ModelRefusals
	refused := map[[2]string]bool{}
	for agent, options := range plan.Agents() {
		name := options.Intelligence.Value
		first := plan.Config.Intelligences[name]
		chosen[name] = nil
		for _, row := range append([]assembly.Intelligence{first}, first.Fallback...) {
			model, err := c.resolve(ctx, plan.Config, agent, row, environ)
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
