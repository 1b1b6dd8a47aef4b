package auth

import (
	"context"
	"errors"
	"slices"
	"strings"

	"bot/internal/failure"
	"bot/internal/terminal"
	"bot/internal/text"
	"bot/providers/catalog"
	"bot/providers/pifiles"
)

// The ways to log in.
const (
	ByBrowser = "browser"
	ByDevice  = "device"
	ByKey     = "key"
)

// methods lists the provider's ways to log in, the usual one first.
func (p *Provider) methods() (methods []string) {
	if known, _ := catalog.BuiltIn(p.id); known.OwnClientsOnly && p.store.catalog.Listed[p.id].BaseURL == "" {
		return nil
	}
	if p.client.HasBrowser() {
		methods = append(methods, ByBrowser)
	}
	if p.client.HasDevice() {
		methods = append(methods, ByDevice)
	}
	return append(methods, ByKey)
}

// Method checks a way to log in. For "" it gives the usual one.
func (p *Provider) Method(asked string) (string, error) {
	methods := p.methods()
	switch {
	case len(methods) == 0:
		return "", failure.Request("login-unsupported", "%s admits only its vendor's own programs, and bot does not pose as one; "+
			"such models can be had with `bot auth login openai`, `bot auth login anthropic` or `bot auth login openrouter`", p.id)
	case asked == "":
		return methods[0], nil
	case !slices.Contains(methods, asked):
		return "", failure.Request("login-unsupported", `%s has no %s login, because bot uses no other program's OAuth client; use --method %s, or describe a client of your own as "oauthClient" in %s`,
			p.id, asked, strings.Join(methods, " or "), p.store.dir.ModelsPath())
	}
	return asked, nil
}

// Login gets a credential from the person, stores it and returns its type.
func (p *Provider) Login(ctx context.Context, person *terminal.Terminal, method string) (string, error) {
	// Nobody should sign in only to hear that the result cannot be kept.
	if _, err := p.store.dir.ReadAuth(ctx); err != nil {
		return "", storageFailure(err)
	}
	var credential pifiles.Credential
	var err error
	switch method {
	case ByBrowser:
		credential, err = p.client.Browser(ctx, person)
	case ByDevice:
		credential, err = p.client.Device(ctx, person)
	default:
		credential, err = p.askKey(ctx, person)
	}
	switch {
	case ctx.Err() != nil || errors.Is(err, context.Canceled):
		return "", storageFailure(context.Canceled)
	case errors.As(err, new(*failure.Error)):
		return "", err
	case errors.Is(err, terminal.ErrTooLong):
		return "", failure.Request("value-oversized", "nothing was stored: %w", err)
	case err != nil:
		return "", failure.Dependency("provider-failed", "the login to %s failed: %w; try again, or use --method key", p.id, err)
	}
	return credential.Type, storageFailure(p.store.dir.Store(ctx, p.id, credential))
}

func (p *Provider) askKey(ctx context.Context, person *terminal.Terminal) (pifiles.Credential, error) {
	key, err := person.AskSecret(ctx, "API key for "+p.id+" (not shown): ")
	if err != nil {
		return pifiles.Credential{}, err
	}
	if key == "" {
		return pifiles.Credential{}, failure.Request("value-empty", "no key was given, so nothing was stored")
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) || strings.Trim(key, `"'`) != key {
		return pifiles.Credential{}, failure.Request("value-invalid",
			"nothing was stored: the key has a space, a quotation mark or a character that is not plain ASCII; run `bot auth login %s` again and paste the key alone", text.ShellWord(p.id))
	}
	credential := pifiles.Credential{Type: pifiles.APIKey, Key: pifiles.Literal(key), Env: pifiles.Env{}}
	for _, name := range p.settings() {
		value, err := person.Ask(ctx, name+" (empty to take it from the environment): ")
		if err != nil {
			return pifiles.Credential{}, err
		}
		if value != "" {
			credential.Env[name] = value
		}
	}
	return credential, nil
}

// settings lists the variables in the provider's address, such as an account.
func (p *Provider) settings() (names []string) {
	address := p.store.catalog.Listed[p.id].BaseURL
	if known, ok := catalog.BuiltIn(p.id); ok && address == "" {
		address = known.Endpoints[0].URL
	}
	for _, rest := range strings.Split(address, "{")[1:] {
		if name, _, closed := strings.Cut(rest, "}"); closed && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
