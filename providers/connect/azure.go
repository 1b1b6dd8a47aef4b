package connect

import (
	"net/url"
	"strings"

	"bot/providers/catalog"
	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

// azureURL returns the address of an Azure model. The portal shows a resource's
// address in several forms, and all of them serve the API at one path.
func azureURL(model *catalog.Model, env pifiles.Env) (string, error) {
	address := model.BaseURL
	if known, _ := catalog.BuiltIn(model.Provider); address == known.URL(model.API) && address != "" {
		if given := strings.TrimSpace(env["AZURE_OPENAI_BASE_URL"]); given != "" {
			address = given
		} else if wire.Place(strings.ToLower(env["AZURE_OPENAI_RESOURCE_NAME"]), "") != nil {
			return "", &Error{CredentialMissing, "AZURE_OPENAI_RESOURCE_NAME is more than a name", "correct it, or export the address as AZURE_OPENAI_BASE_URL"}
		}
	}
	if u, err := url.Parse(address); err == nil && strings.HasSuffix(u.Hostname(), ".azure.com") {
		switch strings.Trim(u.Path, "/") {
		case "", "openai", "openai/responses", "openai/v1/responses":
			return u.Scheme + "://" + u.Host + "/openai/v1", nil
		}
	}
	return address, nil
}

// deployment returns the name under which Azure serves a model, if it has one.
func deployment(id string, env pifiles.Env) string {
	for pair := range strings.SplitSeq(env["AZURE_OPENAI_DEPLOYMENT_NAME_MAP"], ",") {
		if model, name, _ := strings.Cut(pair, "="); strings.TrimSpace(model) == id {
			return strings.TrimSpace(name)
		}
	}
	return ""
}
