package setup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"bot/internal/envvar"
	"bot/internal/failure"
	"bot/providers/catalog"
	"bot/providers/connect"
	"bot/providers/pifiles"
)

// favoured settles which of several keys in the environment is used. The others
// follow by name, and last come the tokens that people often hold for other work.
var (
	favoured   = []string{"anthropic", "openai", "google", "openrouter"}
	incidental = []string{"huggingface", "cloudflare-workers-ai", "cloudflare-ai-gateway", "google-vertex"}
)

// surveyed is the providers and credentials that can be seen.
type surveyed struct {
	environ []string
	env     pifiles.Env
	dir     pifiles.Dir
	catalog catalog.Catalog
	stored  map[string]pifiles.Credential
}

func survey(ctx context.Context, environ []string) (*surveyed, error) {
	s := &surveyed{environ: environ, env: envvar.Parse(environ)}
	s.dir = pifiles.Locate(s.env)
	var err error
	if s.catalog.Listed, err = s.dir.ReadModels(); err == nil {
		s.stored, err = s.dir.ReadAuth(ctx)
	}
	if err != nil {
		return nil, failure.Integrity("credentials-invalid", "%w", err)
	}
	return s, nil
}

// choose completes a row. It also returns the models.json that it needs, if any.
func (s *surveyed) choose(ctx context.Context, asked Request) (row Row, models *listing, err error) {
	row = asked.Row
	row.Reasoning = cmp.Or(row.Reasoning, usualReasoning)
	if asked.BaseURL != "" {
		return s.atServer(ctx, row, asked.Server)
	}
	if row.Provider == "" {
		if row, err = s.byCredentials(ctx, row); err != nil {
			return row, nil, err
		}
	}
	switch row.Model = cmp.Or(row.Model, s.usualModel(row.Provider)); {
	case !s.lacksModels(row.Provider) && asked.ContextWindow != 0:
		err = failure.Request("option-required", "--context-window describes a new model, and %s has its own; name a server with --base-url", row.Provider)
	case !s.lacksModels(row.Provider):
		_, err = needs(ctx, s.environ, row)
	case row.Model == "":
		err = nameAModel(row.Provider)
	default:
		models, err = s.list(row.Provider, listedProvider{Models: []listedModel{{row.Model, asked.ContextWindow}}})
	}
	return row, models, err
}

// lacksModels reports whether all that a built-in provider needs is a model's name.
func (s *surveyed) lacksModels(provider string) bool {
	known, builtIn := catalog.BuiltIn(provider)
	return builtIn && !known.OwnClientsOnly && slices.Contains(APIs, s.catalog.API(provider)) && len(s.catalog.Models(provider)) == 0
}

func nameAModel(provider string) error {
	return failure.Request("option-required", "bot knows no model of %s; choose from `bot model list %[1]s --live` and run: bot init --provider %[1]s --model MODEL", provider)
}

// byCredentials picks the first provider that can be called as things are.
func (s *surveyed) byCredentials(ctx context.Context, row Row) (Row, error) {
	var trouble error
	candidates := s.withCredentials()
	if len(candidates) == 1 && row.Model != "" && s.lacksModels(candidates[0]) {
		return Row{candidates[0], row.Model, row.Reasoning}, nil
	}
	if len(candidates) == 0 {
		candidates = s.clouds()
	}
	for _, provider := range candidates {
		tried := Row{provider, cmp.Or(row.Model, s.usualModel(provider)), row.Reasoning}
		if s.lacksModels(provider) {
			trouble = cmp.Or(trouble, nameAModel(provider))
		}
		if !slices.Contains(s.catalog.Models(provider), tried.Model) {
			continue
		}
		missing, err := needs(ctx, s.environ, tried)
		if missing != "" {
			err = failure.Request(connect.CredentialMissing, "%s", missing)
		}
		if err == nil {
			return tried, nil
		}
		trouble = cmp.Or(trouble, err)
	}
	switch {
	case trouble != nil:
		return row, trouble
	case row.Model != "":
		return row, failure.Request("option-required", "no provider that has a credential is known to serve %s; name one with --provider, or a server with --base-url", row.Model)
	}
	return row, failure.Request(connect.CredentialMissing, "no credential was found; export a key such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, "+
		"or run `bot auth login PROVIDER`, or name a local server: bot init --base-url http://localhost:11434/v1")
}

// withCredentials puts what the operator stored or listed before what is merely
// in the environment.
func (s *surveyed) withCredentials() []string {
	order := slices.DeleteFunc(s.catalog.Providers(), func(id string) bool { return slices.Contains(favoured, id) || slices.Contains(incidental, id) })
	var chosen, ambient []string
	for _, id := range slices.Concat(favoured, order, incidental) {
		known, _ := catalog.BuiltIn(id)
		if _, stored := s.stored[id]; stored || s.catalog.Listed[id].APIKey != "" {
			chosen = append(chosen, id)
		} else if slices.ContainsFunc(known.Keys, func(name string) bool { return strings.TrimSpace(s.env[name]) != "" }) {
			ambient = append(ambient, id)
		}
	}
	return append(chosen, ambient...)
}

// clouds are the providers whose cloud's own credentials the environment names.
func (s *surveyed) clouds() (ids []string) {
	if s.env["AWS_ACCESS_KEY_ID"]+s.env["AWS_PROFILE"] != "" {
		ids = append(ids, "amazon-bedrock")
	}
	if s.env["GOOGLE_APPLICATION_CREDENTIALS"] != "" {
		ids = append(ids, "google-vertex")
	}
	return ids
}

// usualModel is the first that the operator listed, or else the catalogue's choice.
func (s *surveyed) usualModel(provider string) string {
	if listed := s.catalog.Listed[provider].Models; len(listed) > 0 {
		return listed[0].ID
	}
	known, _ := catalog.BuiltIn(provider)
	return known.Usual
}

// needs resolves a row as a run would. A credential can be added afterwards, so
// the lack of one is described rather than refused.
func needs(ctx context.Context, environ []string, row Row) (string, error) {
	_, err := connect.New(connect.Config{Environ: environ}).Resolve(ctx, connect.Choice{Provider: row.Provider, Model: row.Model, Reasoning: row.Reasoning})
	refusal, ok := errors.AsType[*connect.Error](err)
	switch {
	case err == nil:
		return "", nil
	case !ok:
		return "", failure.Integrity("credentials-invalid", "%w", err)
	case refusal.Code == connect.CredentialMissing:
		return refusal.Error(), nil
	}
	return "", failure.Request(refusal.Code, "%w", err)
}
