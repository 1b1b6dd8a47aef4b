package connect

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"bot/internal/secrets"
	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

// OnSecret tells mask every key and token of eight bytes or more that is in Pi's
// files or has been resolved so far, and from then on each new one before it is
// used. It runs no command. Calls of mask do not overlap.
func (r *Resolver) OnSecret(mask func(secret string)) {
	r.loaded()
	r.secrets.mu.Lock()
	defer r.secrets.mu.Unlock()
	r.secrets.mask = mask
	for secret := range r.secrets.all {
		mask(secret)
	}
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
		for _, value := range listed.Keys() {
			names = append(names, value.Variables()...)
		}
		for _, value := range listed.AllHeaders {
			names = append(names, value.Variables()...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), secrets.Ordinary)
}

func (r *Resolver) loaded() *files {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.load(context.Background())
}

// noteSecrets takes in the keys of every provider, used or not: an agent can
// read the files that hold them.
func (r *Resolver) noteSecrets(ctx context.Context, f *files) {
	note := func(value pifiles.Value, env pifiles.Env) {
		if value.IsCommand() {
			return
		}
		text, _ := value.Resolve(ctx, env) // what gives nothing hides nothing
		r.secrets.add(text)
		r.secrets.add(referredTo(value, env)...)
		if len(value.Variables()) == 0 {
			r.secrets.add(string(value)) // as the file spells it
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
		for _, value := range listed.Keys() {
			note(value, r.env)
		}
		for name, value := range listed.AllHeaders {
			if !value.IsCommand() {
				text, _ := value.Resolve(ctx, r.env)
				r.secrets.add(headerSecrets(name, value, text, r.env)...)
			}
		}
	}
}

// headerSecrets returns the parts of a resolved header that may be secret.
func headerSecrets(name string, value pifiles.Value, text string, env pifiles.Env) []string {
	if value.IsCommand() || namesSecret(name) {
		return []string{text, text[strings.LastIndexByte(text, ' ')+1:]} // also without a scheme such as Bearer
	}
	return referredTo(value, env)
}

// referredTo returns what a value's variables hold.
func referredTo(value pifiles.Value, env pifiles.Env) (texts []string) {
	for _, variable := range slices.DeleteFunc(value.Variables(), secrets.Ordinary) {
		texts = append(texts, env[variable])
	}
	return texts
}

func namesSecret(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "password", "cookie"},
		func(word string) bool { return strings.Contains(name, word) })
}

type secretSet struct {
	mu   sync.Mutex
	all  map[string]struct{}
	mask func(string)
}

func (s *secretSet) add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[string]struct{}{}
	}
	for _, secret := range secrets {
		if _, known := s.all[secret]; known || len(secret) < wire.ShortestSecret {
			continue
		}
		if s.all[secret] = struct{}{}; s.mask != nil {
			s.mask(secret)
		}
	}
}
