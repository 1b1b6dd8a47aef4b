package connect

import (
	"context"
	"errors"
	"fmt"

	"bot/providers"
	"bot/providers/catalog"
	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

// openCloud opens a model that, without a key, turns to its cloud's credentials.
func (r *Resolver) openCloud(ctx context.Context, f *files, model *catalog.Model, api wireAPI, config wire.Config) (providers.Model, error) {
	env := r.envOf(f.stored[model.Provider])
	ambient := wire.Ambient{Env: env, Keyed: f.offersKey(model.Provider, env), Hide: r.secrets.add}
	var err error
	if known, _ := catalog.BuiltIn(model.Provider); model.BaseURL != known.URL(model.API) {
		if config.BaseURL, err = f.baseURL(model, env); err != nil {
			return nil, err
		}
	}
	if ambient.Keyed {
		config.Access, err = r.authorize(ctx, f, model, api, env)
	} else {
		config.Access, err = r.start(ctx, f, model, r.signer(model, api, env, key{}))
	}
	if err != nil {
		return nil, err
	}
	opened, err := api.cloud(config, ambient)
	if missing, ok := errors.AsType[*wire.Missing](err); ok {
		return nil, &Error{CredentialMissing, fmt.Sprintf("provider %q %s", model.Provider, missing.Cause), missing.Action}
	}
	return opened, err
}

// offersKey reports whether the operator gave a provider a key, good or not. A
// bad one must not lead to another account's credentials being used.
func (f *files) offersKey(provider string, env pifiles.Env) bool {
	stored, isStored := f.stored[provider]
	if isStored && (stored.Type != pifiles.APIKey || stored.Key != "") || !isStored && f.catalog.Listed[provider].APIKey != "" {
		return true
	}
	known, _ := catalog.BuiltIn(provider)
	return keyVariable(known, env) != ""
}
