package connect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"bot/providers/pifiles"
)

// shortestSecret keeps the dummy key of a local server, such as "x" or
// "ollama", from being masked wherever those letters occur.
const shortestSecret = 8

// Secrets returns, longest first, every key and token of eight bytes or more
// that is in Pi's files or has been resolved so far. It runs no command.
func (r *Resolver) Secrets() []string {
	r.loaded()
	return r.secrets.list()
}

// Variables returns, sorted, the environment variables that Pi's files refer
// to, other than the likes of HOME and PATH. A file that cannot be used refers
// to none.
func (r *Resolver) Variables() []string {
	f := r.loaded()
	var names []string
	for _, stored := range f.stored {
		names = slices.AppendSeq(append(names, stored.Key.Variables()...), maps.Keys(stored.Env))
	}
	for _, listed := range f.catalog.Listed {
		for _, value := range listed.Values() {
			names = append(names, value.Variables()...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), ordinary)
}

func (r *Resolver) loaded() *files {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.load(context.Background())
}

// ordinary variables hold no secret, and programs break without them.
func ordinary(name string) bool {
	switch name {
	case "HOME", "PATH", "USER", "LOGNAME", "SHELL", "PWD", "TMPDIR", "LANG", "TERM", "HOSTNAME", "TZ":
		return true
	}
	return strings.HasPrefix(name, "XDG_") || strings.EqualFold(name, "HTTP_PROXY") ||
		strings.EqualFold(name, "HTTPS_PROXY") || strings.EqualFold(name, "NO_PROXY")
}

// noteSecrets takes in the keys of every provider, used or not: an agent can
// read the files that hold them.
func (r *Resolver) noteSecrets(ctx context.Context, f *files) {
	note := func(value pifiles.Value, env pifiles.Env) {
		if !value.IsCommand() {
			text, _ := value.Resolve(ctx, env) // what gives nothing hides nothing
			r.secrets.add(text)
		}
	}
	for _, stored := range f.stored {
		note(stored.Key, r.envOf(stored))
		r.secrets.add(stored.Access, stored.Refresh)
		for name, value := range stored.Env {
			if namesSecret(name) {
				r.secrets.add(value)
			}
		}
	}
	for _, listed := range f.catalog.Listed {
		note(listed.APIKey, r.env)
	}
}

// headerSecrets returns the parts of a resolved header that may be secret.
func headerSecrets(name string, value pifiles.Value, text string, env pifiles.Env) (secrets []string) {
	if value.IsCommand() || namesSecret(name) {
		return []string{text, text[strings.LastIndexByte(text, ' ')+1:]} // also without a scheme such as Bearer
	}
	for _, variable := range slices.DeleteFunc(value.Variables(), ordinary) {
		secrets = append(secrets, env[variable])
	}
	return secrets
}

func namesSecret(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "password", "cookie"},
		func(word string) bool { return strings.Contains(name, word) })
}

// maskable orders secrets so that masking one cannot break up a longer one.
func maskable(secrets []string) []string {
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return len(s) < shortestSecret })
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(secrets)
}

type secretSet struct {
	mu  sync.Mutex
	all map[string]struct{}
}

func (s *secretSet) add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[string]struct{}{}
	}
	for _, secret := range secrets {
		s.all[secret] = struct{}{}
	}
}

func (s *secretSet) list() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maskable(slices.Collect(maps.Keys(s.all)))
}
