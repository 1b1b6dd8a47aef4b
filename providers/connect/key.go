package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"bot/internal/text"
	"bot/providers"
	"bot/providers/catalog"
	"bot/providers/internal/wire"
	"bot/providers/oauth"
	"bot/providers/pifiles"
)

// key is a provider's credential.
type key struct {
	text   string
	bearer bool // a token, which no wire takes as an API key
	// renew, if set, yields the text for each request.
	renew  func(context.Context) (string, error)
	signIn *oauth.Source
}

// Close waits for the sign-ins that are being renewed, so that their new tokens
// are stored.
func (r *Resolver) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, found := range r.keys {
		if found.signIn != nil {
			found.signIn.Wait()
		}
	}
}

// envOf returns the environment as a stored credential amends it.
func (r *Resolver) envOf(stored pifiles.Credential) pifiles.Env {
	if len(stored.Env) == 0 {
		return r.env
	}
	env := maps.Clone(r.env)
	maps.Copy(env, stored.Env)
	return env
}

// findKey looks in auth.json, or if that has no entry in models.json, and then
// in the environment.
func (r *Resolver) findKey(ctx context.Context, f *files, provider string, env pifiles.Env) (key, error) {
	stored, isStored := f.stored[provider]
	value, source := f.catalog.Listed[provider].APIKey, `its "apiKey" in `+f.dir.ModelsPath()
	if isStored {
		if stored.Type != pifiles.APIKey {
			return r.signIn(f, provider, stored)
		}
		value, source = stored.Key, "its key in "+f.dir.AuthPath()
	}
	missing := &Error{Code: CredentialMissing, Cause: fmt.Sprintf("provider %q has no credential", provider), Action: "run: " + loginCommand(provider)}
	if value != "" {
		text, err := value.Resolve(ctx, env)
		if err == nil && value.IsCommand() && !isStored {
			return key{text: text, renew: rerun(value, env)}, nil
		}
		if err == nil {
			return key{text: text}, nil
		}
		missing.Cause += fmt.Sprintf(": %s gives nothing, because %v", source, err)
		missing.Action = "mend that, or " + missing.Action
	}
	known, _ := catalog.BuiltIn(provider)
	if name := keyVariable(known, env); name != "" {
		return key{text: strings.TrimSpace(env[name]), bearer: strings.HasSuffix(name, "_TOKEN")}, nil
	}
	if len(known.Keys) > 0 {
		missing.Action += ", or: export " + known.Keys[len(known.Keys)-1] + "=YOUR_KEY"
	} else if value == "" {
		missing.Action += ", or set " + source + "; any word will do for a server that needs no key"
	}
	return key{}, missing
}

// keyVariable names the first variable that holds a key for the provider, if any does.
func keyVariable(provider catalog.Provider, env pifiles.Env) string {
	for _, name := range provider.Keys {
		if strings.TrimSpace(env[name]) != "" {
			return name
		}
	}
	return ""
}

func loginCommand(provider string) string { return "bot auth login " + text.ShellWord(provider) }

func rerun(command pifiles.Value, env pifiles.Env) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		text, err := command.Resolve(ctx, env)
		if err != nil {
			return "", fmt.Errorf(`its "apiKey" gives nothing, because %w`, err)
		}
		return text, nil
	}
}

// signIn uses a stored sign-in. One that cannot be used still owns its provider:
// a key from the environment could bill an account that the operator did not mean.
func (r *Resolver) signIn(f *files, provider string, stored pifiles.Credential) (key, error) {
	client := oauth.Client{Provider: provider, Config: f.catalog.Listed[provider].OAuthClient, Env: r.env, UserAgent: r.userAgent}
	if err := client.Check(stored); err != nil {
		refusal := &Error{
			Code:   CredentialMissing,
			Cause:  fmt.Sprintf("the credential of provider %q in %s %v", provider, f.dir.AuthPath(), err),
			Action: "run: " + loginCommand(provider),
		}
		if errors.Is(err, oauth.ErrForeign) {
			refusal.Action = "to leave it be, point PI_CODING_AGENT_DIR at another directory; to replace it, " + refusal.Action
		}
		return key{}, refusal
	}
	source := oauth.NewSource(client, f.dir, stored, r.secrets.add)
	return key{text: stored.Access, bearer: true, signIn: source, renew: func(ctx context.Context) (string, error) {
		token, err := source.Token(ctx)
		if errors.Is(err, oauth.ErrSignedOut) {
			return "", &wire.Problem{Kind: providers.Rejected, What: "cannot be called", Cause: err.Error() + "; run: " + loginCommand(provider)}
		}
		return token, err
	}}, nil
}
