package connect

import (
	"fmt"
	"net/http"

	"bot/providers"
	"bot/providers/anthropic"
	"bot/providers/catalog"
	"bot/providers/completions"
	"bot/providers/internal/wire"
)

// wireAPI is a wire that this build speaks.
type wireAPI struct {
	open      func(wire.Config) (providers.Model, error)
	keyHeader string      // takes a bare key; if empty, the key is a bearer token
	header    http.Header // sent with every request
}

func (f *files) wireOf(provider, api string) (wireAPI, error) {
	const spoken = catalog.Completions + " or " + catalog.Messages
	known, _ := catalog.BuiltIn(provider)
	switch {
	case known.OwnClientsOnly && f.catalog.Listed[provider].BaseURL == "":
		return wireAPI{}, unresolved(
			fmt.Sprintf("provider %q admits only its vendor's own programs, and bot does not pose as one", provider),
			"choose a provider that takes an API key")
	case api == catalog.Completions:
		return wireAPI{open: completions.New}, nil
	case api == catalog.Messages:
		return wireAPI{open: anthropic.New, keyHeader: "X-Api-Key", header: http.Header{"Anthropic-Version": {anthropic.Version}}}, nil
	case api == "":
		return wireAPI{}, unresolved(fmt.Sprintf("provider %q names no wire API", provider),
			fmt.Sprintf(`set its "api" to %s in %s`, spoken, f.dir.ModelsPath()))
	}
	return wireAPI{}, unresolved(
		fmt.Sprintf("provider %q uses the wire API %q, which this build of bot does not speak", provider, api),
		fmt.Sprintf(`choose another provider or, if this one also serves %s, list the model with that "api" in %s`, spoken, f.dir.ModelsPath()))
}
