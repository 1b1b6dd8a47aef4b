package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bot/internal/text"
	"bot/providers"
	"bot/providers/catalog"
	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

// The sources of an Entry.
const (
	BuiltIn  = "built-in"
	Listed   = "models.json"
	LiveOnly = "live" // no run can use it until models.json lists it
)

// Entry is a model of the catalogue. What is not known of it is nil.
type Entry struct {
	Provider      string           `json:"provider"`
	Model         string           `json:"model"`
	API           string           `json:"api"`
	ContextWindow *int             `json:"contextWindow"`
	MaxTokens     *int             `json:"maxTokens"`
	Reasoning     []string         `json:"reasoning"` // its levels; empty if it cannot reason
	Images        *bool            `json:"images"`
	Cost          *providers.Price `json:"cost"`
	Source        string           `json:"source"`
	Served        *bool            `json:"served,omitempty"` // whether its provider, if asked, has it
}

// List returns the models of a provider, or with "" of all, sorted. It reads
// no credential. Its error is an *Error or a *pifiles.Error.
func (r *Resolver) List(provider string) ([]Entry, error) {
	listed, err := pifiles.Locate(r.env).ReadModels()
	if err != nil {
		return nil, err
	}
	c := catalog.Catalog{Listed: listed}
	ids := c.Providers()
	if provider != "" {
		if !slices.Contains(ids, provider) {
			return nil, unresolved(fmt.Sprintf("there is no provider %q", provider), correctOr(provider, ids)+"see them all with: bot auth list")
		}
		ids = []string{provider}
	}
	var entries []Entry
	for _, provider := range ids {
		for _, id := range c.Models(provider) {
			m, _ := c.Model(provider, id)
			entry := Entry{provider, id, m.API, &m.ContextWindow, &m.MaxTokens, m.Supported(), &m.Images, m.Price, BuiltIn, nil}
			if m.Listed {
				entry.Source = Listed
			}
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// ListLive is List, checked against what providers say they serve. With "" it
// asks each one that has a credential and such a list. Its error may also be a
// *providers.Failure.
func (r *Resolver) ListLive(ctx context.Context, provider string) ([]Entry, error) {
	entries, err := r.List(provider)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.load(ctx)
	if f.err != nil {
		return nil, f.err
	}
	asked := 0
	for _, id := range f.catalog.Providers() {
		if provider != "" && id != provider {
			continue
		}
		model := f.catalog.Blank(id)
		served, err := r.served(ctx, f, model)
		if _, unusable := errors.AsType[*Error](err); unusable && provider == "" {
			continue
		}
		if err != nil {
			return nil, err
		}
		entries, asked = merge(entries, model, served), asked+1
	}
	if asked == 0 {
		return nil, &Error{CredentialMissing, "no provider that lists its models has a credential", "run: bot auth login PROVIDER, or leave out --live"}
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model))
	})
	return entries, nil
}

func (r *Resolver) served(ctx context.Context, f *files, model *catalog.Model) (map[string]bool, error) {
	api, err := f.wireOf(model.Provider, model.API)
	if err != nil {
		return nil, err
	}
	if api.list == nil {
		return nil, unresolved(fmt.Sprintf("bot cannot ask provider %q for its models", model.Provider), "leave out --live")
	}
	config, err := r.configure(model)
	if err == nil {
		err = r.address(ctx, f, model, api, &config)
	}
	if err != nil {
		return nil, err
	}
	answer, err := config.Get(ctx, api.list(config.BaseURL))
	if err != nil {
		return nil, err
	}
	list := answer
	if !list.IsArray() {
		list = answer.Get("[data,models].0")
	}
	if !list.IsArray() {
		return nil, &providers.Failure{Message: fmt.Sprintf("provider %s did not answer with a list of models", text.Inert(model.Provider))}
	}
	served := map[string]bool{}
	for _, entry := range list.Array() {
		if id := cmp.Or(entry.Get("id").Str, strings.TrimPrefix(entry.Get("name").Str, "models/")); id != "" && converses(entry) {
			served[id] = true
		}
	}
	return served, nil
}

// converses leaves out what Google says is for embedding and the like.
func converses(entry gjson.Result) bool {
	methods := entry.Get("supportedGenerationMethods")
	return !methods.Exists() || strings.Contains(methods.Raw, `"generateContent"`)
}

func merge(entries []Entry, of *catalog.Model, served map[string]bool) []Entry {
	for i := range entries {
		if entry := &entries[i]; entry.Provider == of.Provider {
			entry.Served = new(served[entry.Model])
			delete(served, entry.Model)
		}
	}
	for id := range served {
		entries = append(entries, Entry{Provider: of.Provider, Model: id, API: of.API, Source: LiveOnly, Served: new(true)})
	}
	return entries
}

func listBeneath(baseURL string) string { return wire.Endpoint(baseURL, "/models") }

func listVersioned(baseURL string) string { return listBeneath(wire.Versioned(baseURL)) }

// listWhole asks a host that pages its list for its longest page.
func listWhole(list func(string) string, parameter string) func(string) string {
	return func(baseURL string) string { return wire.WithQuery(list(baseURL), parameter+"=1000") }
}
