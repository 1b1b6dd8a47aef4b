// Package auth lists, stores and removes the operator's credentials. Nothing that
// it returns, errors included, holds any part of one.
package auth

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"bot/internal/build"
	"bot/internal/envvar"
	"bot/internal/failure"
	"bot/internal/text"
	"bot/providers/catalog"
	"bot/providers/oauth"
	"bot/providers/pifiles"
)

// The bounds on what is asked for and what is shown.
const (
	maxAskedID  = 256
	maxListedID = 1024
	maxRow      = 4095
	maxSource   = 4096
)

// Store is Pi's credentials, and the providers that they can be for.
type Store struct {
	dir     pifiles.Dir
	env     pifiles.Env
	catalog catalog.Catalog
}

// Open reads the providers, and no credential.
func Open(environ []string) (*Store, error) {
	env := envvar.Parse(environ)
	s := &Store{dir: pifiles.Locate(env), env: env}
	var err error
	s.catalog.Listed, err = s.dir.ReadModels()
	return s, storageFailure(err)
}

// Providers lists the names of the providers, in order.
func (s *Store) Providers() []string { return s.catalog.Providers() }

// Provider is one provider of a Store.
type Provider struct {
	store  *Store
	id     string
	client oauth.Client
}

// Find opens the store for the provider of exactly that name.
func Find(environ []string, id string) (*Provider, error) {
	switch {
	case id == "":
		return nil, failure.Request("value-empty", "the provider's name is empty; `bot auth list` has the names")
	case len(id) > maxAskedID:
		return nil, failure.Request("value-oversized", "a provider's name has at most %d bytes; `bot auth list` has the names", maxAskedID)
	}
	s, err := Open(environ)
	if err != nil {
		return nil, err
	}
	ids := s.Providers()
	if slices.Contains(ids, id) {
		return s.provider(id), nil
	}
	// The word is not repeated, as it may be a key typed in the wrong place.
	if near := text.Suggest(id, ids); near != "" {
		return nil, failure.Request("provider-unknown", "there is no provider of that name; did you mean %s?", near)
	}
	return nil, failure.Request("provider-unknown", "there is no provider of that name; `bot auth list` has the names, and %s can add more", s.dir.ModelsPath())
}

func (s *Store) provider(id string) *Provider {
	return &Provider{s, id, oauth.Client{Provider: id, Config: s.catalog.Listed[id].OAuthClient, Env: s.env, UserAgent: "bot/" + build.Current().Version}}
}

// Row is what may be shown of a provider.
type Row struct {
	Provider       string  `json:"provider"`
	Method         string  `json:"method"`
	State          string  `json:"state"`
	CredentialType *string `json:"credentialType"`
}

// List has a row for every provider, in order. It resolves no credential.
func (s *Store) List(ctx context.Context) ([]Row, error) {
	stored, err := s.dir.ReadAuth(ctx)
	if err != nil {
		return nil, storageFailure(err)
	}
	var rows []Row
	for _, id := range s.Providers() {
		row := Row{Provider: id, Method: "ambient-only", State: "unobserved"}
		if methods := s.provider(id).methods(); len(methods) > 0 {
			if row.Method = "login"; methods[0] == ByKey {
				row.Method = "key"
			}
		}
		if entry, ok := stored[id]; ok {
			if entry.Type != pifiles.APIKey && entry.Type != pifiles.OAuth {
				return nil, failure.Integrity("credentials-invalid", `%s: provider %q is neither of type "api_key" nor "oauth"; run: bot auth logout %s`,
					s.dir.AuthPath(), id, text.ShellWord(id))
			}
			row.State, row.CredentialType = "stored", &entry.Type
		}
		if encoded, _ := json.Marshal(row); len(id) > maxListedID || len(encoded) > maxRow {
			return nil, failure.Integrity("result-oversized", "%s: the name of provider %q... is too long; shorten it", s.dir.ModelsPath(), text.Prefix(id, 40))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// Logout removes the provider's stored credential, if it has one.
func (p *Provider) Logout(ctx context.Context) error {
	return storageFailure(p.store.dir.Delete(ctx, p.id))
}

// Import copies a file of credentials into an empty store, and counts its providers.
func Import(ctx context.Context, environ []string, source string) (int, error) {
	switch {
	case source == "":
		return 0, failure.Request("value-empty", "the file's name is empty; name the file of credentials to import")
	case len(source) > maxSource:
		return 0, failure.Request("value-oversized", "the file's name has more than %d bytes", maxSource)
	}
	source, err := filepath.Abs(source)
	if err != nil {
		return 0, err
	}
	dir := pifiles.Locate(envvar.Parse(environ))
	count, err := dir.Import(ctx, source)
	switch {
	case err == nil:
		return count, nil
	case errors.As(err, new(pifiles.SourceError)):
		return 0, failure.Integrity("source-invalid", "%w", err)
	case errors.Is(err, pifiles.ErrNotEmpty):
		return 0, failure.Integrity("destination-not-empty", "%s already holds credentials, and an import never merges; use `bot auth login`, or move that file away", dir.AuthPath())
	case errors.Is(err, pifiles.ErrBusy):
		return 0, failure.Dependency("import-busy", "nothing was imported: %w", err)
	case errors.As(err, new(*pifiles.Error)), errors.Is(err, context.Canceled):
		return 0, storageFailure(err)
	}
	return 0, failure.Filesystem("nothing was imported: %w", err)
}

// Retired returns the file that credentials used to be kept in, if it is there.
func Retired(environ []string) (path string, exists bool) {
	env := envvar.Parse(environ)
	config := env["XDG_CONFIG_HOME"]
	if !filepath.IsAbs(config) {
		config = filepath.Join(env["HOME"], ".config")
	}
	path = filepath.Join(config, "bot", "credentials.json")
	_, err := os.Lstat(path)
	return path, err == nil && filepath.IsAbs(path)
}

func storageFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return failure.New(failure.StateNotReached, "cancelled", "cancelled; no credential was changed")
	case errors.As(err, new(*pifiles.Error)):
		return failure.Integrity("credentials-invalid", "%w", err)
	}
	return failure.Integrity("storage-failed", "the credentials could not be written: %w", err)
}
