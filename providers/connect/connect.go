// Package connect turns an intelligence row into a model that is ready to call.
package connect

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"bot/internal/envvar"
	"bot/providers"
	"bot/providers/catalog"
	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

// The codes of an Error.
const (
	ModelUnresolved   = "model-unresolved"
	CredentialMissing = "credential-missing"
)

// Error is a choice that cannot be called.
type Error struct {
	Code   string
	Cause  string
	Action string // what mends it
}

func (e *Error) Error() string { return e.Cause + "; " + e.Action }

// Config is what a Resolver needs of its process.
type Config struct {
	Environ        []string
	MaxConnections int // how many idle connections to keep, over all hosts
	UserAgent      string
}

// Choice is an intelligence row. Provider may be empty.
type Choice struct{ Provider, Model, Reasoning string }

// Resolver finds models and their credentials. It is safe for concurrent use,
// and reads nothing until it is asked something.
type Resolver struct {
	env       pifiles.Env
	userAgent string
	client    *http.Client
	secrets   secretSet

	mu     sync.Mutex
	files  *files
	models map[Choice]providers.Model
	keys   map[string]key // by provider, so that a stored key's command runs once
}

// files is Pi's files as first read. One is usable even if the other is not.
type files struct {
	dir     pifiles.Dir
	catalog catalog.Catalog
	stored  map[string]pifiles.Credential
	err     error
}

// New returns a resolver whose models share one pool of connections.
func New(config Config) *Resolver {
	return &Resolver{
		env: envvar.Parse(config.Environ), userAgent: cmp.Or(config.UserAgent, "bot"),
		client: newClient(config.MaxConnections),
		models: map[Choice]providers.Model{}, keys: map[string]key{},
	}
}

// Resolve returns the model of a choice without using the network. Its error is
// an *Error, a *pifiles.Error or the context's.
func (r *Resolver) Resolve(ctx context.Context, choice Choice) (providers.Model, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if model := r.models[choice]; model != nil {
		return model, nil
	}
	model, err := r.connect(ctx, choice)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	r.models[choice] = model
	return model, nil
}

// load reads Pi's files once. The caller holds r.mu.
func (r *Resolver) load(ctx context.Context) *files {
	if r.files != nil {
		return r.files
	}
	f := &files{dir: pifiles.Locate(r.env)}
	var modelsErr, authErr error
	f.catalog.Listed, modelsErr = f.dir.ReadModels()
	f.stored, authErr = f.dir.ReadAuth(ctx)
	if f.err = cmp.Or(modelsErr, authErr); ctx.Err() == nil {
		r.files = f
	}
	r.noteSecrets(ctx, f)
	return f
}

func (r *Resolver) connect(ctx context.Context, choice Choice) (providers.Model, error) {
	f := r.load(ctx)
	if f.err != nil {
		return nil, f.err
	}
	level := cmp.Or(choice.Reasoning, wire.Off)
	if !slices.Contains(catalog.Levels, level) {
		return nil, unresolved(fmt.Sprintf("%q is not a reasoning level", level), "use one of "+strings.Join(catalog.Levels, ", "))
	}
	model, err := f.find(choice)
	if err != nil {
		return nil, err
	}
	api, err := f.wireOf(model.Provider, model.API)
	if err != nil {
		return nil, err
	}
	config, err := r.configure(model)
	if err != nil {
		return nil, err
	}
	if config.Reasoning = model.Reasoning(level); api.cloud != nil {
		return r.openCloud(ctx, f, model, api, config)
	}
	if err := r.address(ctx, f, model, api, &config); err != nil {
		return nil, err
	}
	connected, err := api.open(config)
	if err != nil {
		return nil, unresolved(fmt.Sprintf("model %q of provider %q: %v", model.ID, model.Provider, err), "correct it in "+f.dir.ModelsPath())
	}
	return connected, nil
}

func (r *Resolver) configure(model *catalog.Model) (wire.Config, error) {
	idle, err := r.idleLimit()
	return wire.Config{Info: model.Info, Compat: model.Compat, Sampling: model.Sampling, Client: r.client, Idle: idle}, err
}

// address fills in where a model is, and what lets a request in there.
func (r *Resolver) address(ctx context.Context, f *files, model *catalog.Model, api wireAPI, config *wire.Config) (err error) {
	env := r.envOf(f.stored[model.Provider])
	if model.API == catalog.AzureResponses {
		config.Alias = deployment(model.ID, env)
		if model.BaseURL, err = azureURL(model, env); err != nil {
			return err
		}
	}
	if config.BaseURL, err = f.baseURL(model, env); err != nil {
		return err
	}
	config.Access, err = r.authorize(ctx, f, model, api, env)
	return err
}

// idleLimit is long because a reasoning model may think for minutes in silence.
func (r *Resolver) idleLimit() (time.Duration, error) {
	const variable = "BOT_IDLE_SECONDS"
	limit, err := time.ParseDuration(cmp.Or(r.env[variable], "300") + "s")
	if err != nil || limit <= 0 || strings.Trim(r.env[variable], "0123456789.") != "" {
		return 0, unresolved(variable+" is not a number of seconds above zero", "correct or unset it")
	}
	return limit, nil
}

func unresolved(cause, action string) *Error { return &Error{ModelUnresolved, cause, action} }
