package connect

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"bot/providers/catalog"
	"bot/providers/pifiles"
)

// key is a provider's credential.
type key struct {
	text    string
	command pifiles.Value // if set, yields a fresh text for each request
	bearer  bool          // a token, which no wire takes as an API key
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
func (f *files) findKey(ctx context.Context, provider string, env pifiles.Env) (key, error) {
	stored, isStored := f.stored[provider]
	value, source := f.catalog.Listed[provider].APIKey, `its "apiKey" in `+f.dir.ModelsPath()
	if isStored {
		if stored.Type != pifiles.APIKey {
			return f.signIn(provider, stored)
		}
		value, source = stored.Key, "its key in "+f.dir.AuthPath()
	}
	missing := &Error{Code: CredentialMissing, Cause: fmt.Sprintf("provider %q has no credential", provider)}
	var mends []string
	if value != "" {
		text, err := value.Resolve(ctx, env)
		if err == nil && value.IsCommand() && !isStored {
			return key{text: text, command: value}, nil
		}
		if err == nil {
			return key{text: text}, nil
		}
		missing.Cause += fmt.Sprintf(": %s gives nothing, because %v", source, err)
		mends = append(mends, "mend that")
	}
	known, _ := catalog.BuiltIn(provider)
	for _, name := range known.Keys {
		if text := strings.TrimSpace(env[name]); text != "" {
			return key{text: text, bearer: strings.HasSuffix(name, "_TOKEN")}, nil
		}
	}
	if len(known.Keys) > 0 {
		mends = append(mends, "run: export "+known.Keys[len(known.Keys)-1]+"=YOUR_KEY")
	} else if value == "" {
		mends = append(mends, "set "+source+"; any word will do for a server that needs no key")
	}
	missing.Action = strings.Join(mends, ", or ")
	return key{}, missing
}

// signIn uses a stored sign-in that needs no renewal, as OpenRouter's does not.
// Any other still owns its provider: a key from the environment could bill an
// account that the operator did not mean.
func (f *files) signIn(provider string, stored pifiles.Credential) (key, error) {
	if stored.Type == pifiles.OAuth && stored.Access != "" && stored.Refresh == "" && stored.Expires > float64(time.Now().UnixMilli()) {
		return key{text: stored.Access, bearer: true}, nil
	}
	kind := "an OAuth sign-in that this build of bot cannot renew"
	if stored.Type != pifiles.OAuth {
		kind = `neither of type "api_key" nor "oauth"`
	}
	return key{}, &Error{
		Code:   CredentialMissing,
		Cause:  fmt.Sprintf("the credential of provider %q in %s is %s", provider, f.dir.AuthPath(), kind),
		Action: `replace that entry with {"type":"api_key","key":"YOUR_KEY"}, or point PI_CODING_AGENT_DIR at another directory`,
	}
}
