// Package catalog knows providers and their models: a built-in table, overlaid
// by the operator's models.json. It holds no credential.
package catalog

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"bot/providers"
	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

// Catalog is the built-in table under the providers of a models.json.
type Catalog struct {
	Listed map[string]pifiles.Provider
}

// BuiltIn returns a provider of the table.
func BuiltIn(id string) (Provider, bool) {
	i := slices.IndexFunc(builtIn, func(p Provider) bool { return p.ID == id })
	if i < 0 {
		return Provider{}, false
	}
	return builtIn[i], true
}

// Providers lists every provider's id, sorted.
func (c Catalog) Providers() []string {
	ids := slices.Collect(maps.Keys(c.Listed))
	for _, p := range builtIn {
		ids = append(ids, p.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Models lists the ids of a provider's models, sorted.
func (c Catalog) Models(provider string) []string {
	known, _ := BuiltIn(provider)
	ids := known.stockIDs()
	for _, model := range c.Listed[provider].Models {
		ids = append(ids, model.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// API returns the wire API of a provider's models that name none.
func (c Catalog) API(provider string) string {
	api := c.Listed[provider].API
	if known, ok := BuiltIn(provider); ok && api == "" {
		return known.Endpoints[0].API
	}
	return api
}

// Model returns all that is known of a model. Its API or BaseURL is empty if
// nothing gives one.
func (c Catalog) Model(provider, id string) (*Model, bool) {
	listed := c.Listed[provider]
	var entry pifiles.Model
	for _, model := range listed.Models {
		if model.ID == id {
			entry = model
		}
	}
	if entry.ID != "" {
		m := c.layer(provider, entry, func(*Model) {})
		m.Listed = true
		return m, true
	}
	known, _ := BuiltIn(provider)
	describe := known.stocked(id)
	if describe == nil {
		return nil, false
	}
	return c.layer(provider, pifiles.Model{ID: id, API: cmp.Or(listed.API, known.stockAPI(id))}, describe), true
}

// Blank returns a model that has only its provider's API, address and headers.
func (c Catalog) Blank(provider string) *Model {
	var entry pifiles.Model
	if listed := c.Listed[provider]; len(listed.Models) > 0 && c.API(provider) == "" {
		entry.API, entry.BaseURL = listed.Models[0].API, listed.Models[0].BaseURL
	}
	return c.layer(provider, entry, func(*Model) {})
}

// layer lays models.json over what is built in.
func (c Catalog) layer(provider string, entry pifiles.Model, describe func(*Model)) *Model {
	listed := c.Listed[provider]
	m := &Model{
		Info: providers.Info{
			Provider: provider, ID: entry.ID, API: cmp.Or(entry.API, c.API(provider)),
			ContextWindow: 128_000, MaxTokens: 16_384,
		},
		Compat: wire.DefaultCompat(), Levels: map[string]*string{},
		Headers: map[string]pifiles.Value{}, Sampling: map[string]json.RawMessage{},
	}
	known, _ := BuiltIn(provider)
	m.BaseURL = cmp.Or(entry.BaseURL, listed.BaseURL, known.URL(m.API))
	if known.ID == "" {
		known = atHost(m.BaseURL)
	}
	m.apply(pifiles.Model{Compat: json.RawMessage("{" + known.compat + "}")})
	if known.ID == "openrouter" && strings.HasPrefix(m.ID, "anthropic/") {
		m.Compat.CacheControlFormat = "anthropic"
	}
	describe(m)
	m.apply(pifiles.Model{Headers: listed.Headers, Compat: listed.Compat})
	m.apply(entry)
	m.apply(listed.ModelOverrides[m.ID])
	return m
}

// URL returns where the provider serves a wire API, or "" if it does not.
func (p Provider) URL(api string) string {
	for _, endpoint := range p.Endpoints {
		if endpoint.API == api {
			return endpoint.URL
		}
	}
	return ""
}

// atHost finds the known service behind a provider that the operator named
// differently, for its quirks alone.
func atHost(baseURL string) Provider {
	if u, err := url.Parse(baseURL); err == nil {
		for _, p := range builtIn {
			if strings.HasPrefix(p.Endpoints[0].URL+"/", "https://"+u.Host+"/") {
				return p
			}
		}
	}
	return Provider{}
}
