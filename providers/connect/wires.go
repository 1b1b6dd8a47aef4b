package connect

import (
	"fmt"
	"net/http"

	"bot/providers"
	"bot/providers/anthropic"
	"bot/providers/catalog"
	"bot/providers/completions"
	"bot/providers/gemini"
	"bot/providers/internal/wire"
)

// wireAPI is a wire that this build speaks.
type wireAPI struct {
	open      func(wire.Config) (providers.Model, error)
	cloud     wire.Cloud                  // in place of open
	list      func(baseURL string) string // where its hosts list their models, if they do
	keyHeader string                      // takes a bare key; if empty, the key is a bearer token
	header    http.Header                 // sent with every request
}

func (f *files) wireOf(provider, api string) (wireAPI, error) {
	const spoken = catalog.Completions + ", " + catalog.Responses + ", " + catalog.Messages + " or " + catalog.Gemini
	known, _ := catalog.BuiltIn(provider)
	switch {
	case known.OwnClientsOnly && f.catalog.Listed[provider].BaseURL == "":
		return wireAPI{}, unresolved(
			fmt.Sprintf("provider %q admits only its vendor's own programs, and bot does not pose as one", provider),
			"choose a provider that takes an API key")
	case api == catalog.Completions:
		return wireAPI{open: completions.New, list: listBeneath}, nil
	case api == catalog.Messages:
		return wireAPI{
			open: anthropic.New, list: listWhole(listVersioned, "limit"),
			keyHeader: "X-Api-Key", header: http.Header{"Anthropic-Version": {anthropic.Version}},
		}, nil
	case api == catalog.Responses:
		return wireAPI{open: wire.Responses, list: listBeneath}, nil
	case api == catalog.AzureResponses:
		return wireAPI{open: wire.Responses, list: listBeneath, keyHeader: "Api-Key"}, nil
	case api == catalog.Gemini:
		return wireAPI{open: gemini.New, list: listWhole(listBeneath, "pageSize"), keyHeader: "X-Goog-Api-Key"}, nil
	case api == catalog.Mistral:
		return wireAPI{open: completions.NewMistral, list: listVersioned}, nil
	case api == catalog.Vertex && wire.Clouds[api] != nil:
		return wireAPI{cloud: wire.Clouds[api], keyHeader: "X-Goog-Api-Key"}, nil
	case wire.Clouds[api] != nil:
		return wireAPI{cloud: wire.Clouds[api]}, nil
	case api == "":
		return wireAPI{}, unresolved(fmt.Sprintf("provider %q names no wire API", provider),
			fmt.Sprintf(`set its "api" to %s in %s`, spoken, f.dir.ModelsPath()))
	}
	return wireAPI{}, unresolved(
		fmt.Sprintf("provider %q uses the wire API %q, which bot does not speak", provider, api),
		fmt.Sprintf(`choose another provider or, if this one also serves %s, list the model with that "api" in %s`, spoken, f.dir.ModelsPath()))
}
