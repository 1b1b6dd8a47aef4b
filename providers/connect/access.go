package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"bot/internal/wait"
	"bot/providers/catalog"
	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

// signer makes the headers of one model's requests.
type signer struct {
	resolver *Resolver
	env      pifiles.Env
	api      wireAPI
	key      key
	// Where the key goes: bare in one header, as a bearer token in the other.
	bareHeader, bearerHeader string
	custom                   map[string]pifiles.Value

	turn   chan struct{} // held while commands run; guards what follows
	latest *wire.Access
	err    error
	made   time.Time
}

// authorize finds a model's credential and returns its source of headers.
func (r *Resolver) authorize(ctx context.Context, f *files, model *catalog.Model, api wireAPI, env pifiles.Env) (func(context.Context) (*wire.Access, error), error) {
	found, ok := r.keys[model.Provider]
	if !ok {
		var err error
		if found, err = r.findKey(ctx, f, model.Provider, env); err != nil {
			return nil, err
		}
		r.keys[model.Provider] = found
	}
	s := r.signer(model, api, env, found)
	switch known, _ := catalog.BuiltIn(model.Provider); {
	case known.KeyHeader != "":
		s.bearerHeader = known.KeyHeader
	case found.bearer || api.keyHeader == "":
		s.bearerHeader = "Authorization"
	case f.catalog.Listed[model.Provider].AuthHeader:
		s.bareHeader, s.bearerHeader = api.keyHeader, "Authorization"
	default:
		s.bareHeader = api.keyHeader
	}
	return r.start(ctx, f, model, s)
}

func (r *Resolver) signer(model *catalog.Model, api wireAPI, env pifiles.Env, found key) *signer {
	return &signer{resolver: r, env: env, api: api, key: found, custom: model.Headers, turn: make(chan struct{}, 1)}
}

// start checks a signer's headers, and returns its source of them.
func (r *Resolver) start(ctx context.Context, f *files, model *catalog.Model, s *signer) (func(context.Context) (*wire.Access, error), error) {
	access, err := s.sign(ctx, s.key.text)
	if err != nil {
		return nil, &Error{CredentialMissing, fmt.Sprintf("provider %q cannot be called: %v", model.Provider, err),
			"correct the value in the environment or under " + string(f.dir)}
	}
	if s.key.renew != nil || slices.ContainsFunc(slices.Collect(maps.Values(s.custom)), pifiles.Value.IsCommand) {
		return s.fresh, nil
	}
	return func(context.Context) (*wire.Access, error) { return access, nil }, nil
}

// fresh renews a sign-in that is due, and runs the commands of models.json again,
// since they may hand out tokens that expire. Requests that wait at the same time
// share the result.
func (s *signer) fresh(ctx context.Context) (*wire.Access, error) {
	asked := time.Now()
	if !wait.Turn(ctx, s.turn) {
		return nil, ctx.Err()
	}
	defer func() { <-s.turn }()
	if s.made.After(asked) {
		return s.latest, s.err
	}
	access, err := s.renew(ctx)
	if ctx.Err() == nil {
		s.latest, s.err, s.made = access, err, time.Now()
	}
	return access, err
}

func (s *signer) renew(ctx context.Context) (*wire.Access, error) {
	if s.key.renew == nil {
		return s.sign(ctx, s.key.text)
	}
	text, err := s.key.renew(ctx)
	if err != nil {
		return nil, err
	}
	return s.sign(ctx, text)
}

func (s *signer) sign(ctx context.Context, key string) (*wire.Access, error) {
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, errors.New("its key holds a line break or another control character")
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil, errors.New("its key holds a character that is not ASCII, such as a curly quote, an ellipsis or an invisible space")
	}
	header := http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {s.resolver.userAgent},
	}
	maps.Copy(header, s.api.header)
	if s.bareHeader != "" {
		header.Set(s.bareHeader, key)
	}
	if s.bearerHeader != "" {
		header.Set(s.bearerHeader, "Bearer "+key)
	}
	secrets := []string{key}
	for _, name := range slices.Sorted(maps.Keys(s.custom)) {
		value := s.custom[name]
		text, err := value.Resolve(ctx, s.env)
		if err != nil {
			return nil, fmt.Errorf("its header %q gives nothing, because %w", name, err)
		}
		if name == "" || strings.ContainsFunc(name, notInHeaderName) || strings.ContainsFunc(text, unicode.IsControl) {
			return nil, fmt.Errorf("its header %q holds a character that HTTP forbids", name)
		}
		header.Set(name, text)
		secrets = append(secrets, headerSecrets(name, value, text, s.env)...)
	}
	s.resolver.secrets.add(secrets...)
	return &wire.Access{Header: header, Secrets: secrets}, nil
}

func notInHeaderName(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}
