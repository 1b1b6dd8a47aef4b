package connect

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"bot/internal/text"
	"bot/providers/catalog"
	"bot/providers/pifiles"
)

func (f *files) find(choice Choice) (*catalog.Model, error) {
	if choice.Provider == "" {
		return f.findAnywhere(choice.Model)
	}
	if model, ok := f.catalog.Model(choice.Provider, choice.Model); ok {
		return model, nil
	}
	if ids := f.catalog.Providers(); !slices.Contains(ids, choice.Provider) {
		return nil, unresolved(fmt.Sprintf("there is no provider %q to serve model %q", choice.Provider, choice.Model),
			correctOr(choice.Provider, ids)+"choose from `bot model list`, or define the provider in "+f.dir.ModelsPath())
	}
	ids := f.catalog.Models(choice.Provider)
	if _, err := f.wireOf(choice.Provider, f.catalog.API(choice.Provider)); err != nil && len(ids) == 0 {
		return nil, err // listing the model would not be enough
	}
	return nil, unresolved(fmt.Sprintf("provider %q has no model %q in bot's catalogue", choice.Provider, choice.Model),
		correctOr(choice.Model, ids)+fmt.Sprintf("choose from `bot model list %s`, or "+`list it in %s (mode 0600): {"providers":{%q:{"models":[{"id":%q}]}}}`,
			text.ShellWord(choice.Provider), f.dir.ModelsPath(), choice.Provider, choice.Model))
}

func (f *files) findAnywhere(id string) (*catalog.Model, error) {
	var holders, all []string
	for _, provider := range f.catalog.Providers() {
		ids := f.catalog.Models(provider)
		if all = append(all, ids...); slices.Contains(ids, id) {
			holders = append(holders, provider)
		}
	}
	switch len(holders) {
	case 0:
		return nil, unresolved(fmt.Sprintf("no provider has a model %q in bot's catalogue", id),
			correctOr(id, all)+"choose from `bot model list`, or list it under its provider in "+f.dir.ModelsPath())
	case 1:
		return f.find(Choice{Provider: holders[0], Model: id})
	}
	return nil, unresolved(fmt.Sprintf("model %q is served by several providers: %s", id, strings.Join(holders, ", ")),
		"add `provider` to its intelligence row")
}

// correctOr begins an action with the likely spelling, if there is one.
func correctOr(typed string, known []string) string {
	if meant := text.Suggest(typed, known); meant != "" {
		return fmt.Sprintf("write %q if you meant that, or ", meant)
	}
	return "correct the name, or "
}

// baseURL fills the variables of a model's address and checks it.
func (f *files) baseURL(model *catalog.Model, env pifiles.Env) (string, error) {
	if before, _, _ := strings.Cut(model.BaseURL, "?"); len(pifiles.Value(before).Variables()) > 0 {
		return "", unresolved(fmt.Sprintf("the base URL of provider %q has a $ variable, which only keys and headers take", model.Provider),
			`write the address out under "baseUrl" in `+f.dir.ModelsPath())
	}
	var filled strings.Builder
	for rest := strings.TrimSpace(model.BaseURL); rest != ""; {
		before, after, found := strings.Cut(rest, "{")
		filled.WriteString(before)
		var name string
		if name, rest, _ = strings.Cut(after, "}"); found && env[name] == "" {
			return "", &Error{CredentialMissing, fmt.Sprintf("the address of provider %q needs %s", model.Provider, name), "export " + name}
		}
		filled.WriteString(url.PathEscape(env[name]))
	}
	u, err := url.Parse(filled.String())
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return "", unresolved(fmt.Sprintf("model %q of provider %q has no valid base URL", model.ID, model.Provider),
			`set "baseUrl" to an address that starts with https:// or http:// in `+f.dir.ModelsPath())
	}
	return withoutOperation(filled.String(), model.API), nil
}

// withoutOperation takes the base from a whole address, as hosts' manuals print it.
func withoutOperation(address, api string) string {
	operation := map[string]string{catalog.Completions: "/chat/completions", catalog.Messages: "/messages", catalog.Responses: "/responses"}[api]
	path, _, _ := strings.Cut(address, "?")
	if base, whole := strings.CutSuffix(strings.TrimRight(path, "/"), operation); whole && operation != "" && !strings.HasSuffix(base, "/") {
		return base + address[len(path):]
	}
	return address
}
