package pifiles

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"bot/internal/jsonfile"
	"bot/internal/wait"
)

// The types of credential.
const (
	APIKey = "api_key"
	OAuth  = "oauth"
)

// Credential is a provider's entry in auth.json.
type Credential struct {
	Type string `json:"type"`

	Key Value `json:"key"`
	Env Env   `json:"env"` // beats the process's environment

	Tokens
}

// Tokens are an OAuth sign-in. Its times are epoch milliseconds.
type Tokens struct {
	Access  string  `json:"access"`
	Refresh string  `json:"refresh"`
	Expires float64 `json:"expires"`
	// Only a sign-in that bot made has these.
	Issued   float64 `json:"issued,omitempty"`
	ClientID string  `json:"clientId,omitempty"`
}

// MarshalJSON writes the fields of the credential's type: Pi wants all of a
// sign-in's, even if empty.
func (c Credential) MarshalJSON() ([]byte, error) {
	entry := struct {
		Type string `json:"type"`
		Key  Value  `json:"key,omitempty"`
		Env  Env    `json:"env,omitempty"`
		*Tokens
	}{c.Type, c.Key, c.Env, nil}
	if c.Type == OAuth {
		entry.Tokens = &c.Tokens
	}
	return encode(entry)
}

// ReadAuth returns the stored credentials by provider. It writes nothing.
//
// Pi rewrites the file in place under a lock. Text that parses is whole, so only
// a reader that finds the file empty or broken need wait for the writer.
func (d Dir) ReadAuth(ctx context.Context) (map[string]Credential, error) {
	for began := time.Now(); ; {
		stored, err := d.readAuth()
		if fault, ok := errors.AsType[*Error](err); stored != nil || ok && fault.Unsafe {
			return stored, err
		}
		lock, err := os.Lstat(d.AuthPath() + lockSuffix)
		if err != nil || time.Since(lock.ModTime()) > staleLock || time.Since(began) > staleLock {
			return d.readAuth() // the writer may have finished just now
		}
		if !wait.For(ctx, 20*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

func (d Dir) readAuth() (map[string]Credential, error) {
	entries, err := d.readEntries()
	if entries == nil {
		return nil, err
	}
	stored, err := decodeEach[Credential](entries)
	if err != nil {
		return nil, corrupt(d.AuthPath(), err)
	}
	return stored, nil
}

func (d Dir) readEntries() (members, error) {
	data, err := d.read(d.AuthPath(), maxAuth)
	if err != nil {
		return nil, err
	}
	return d.decodeEntries(data)
}

func (d Dir) decodeEntries(data []byte) (members, error) {
	if blank(data) {
		return nil, nil
	}
	entries, err := decodeMembers(data)
	if err != nil {
		return nil, corrupt(d.AuthPath(), err)
	}
	return entries, nil
}

func decodeMembers(data []byte) (object members, err error) {
	if err = jsonfile.Decode(data, &object); err == nil && object == nil {
		err = errors.New("it must be an object")
	}
	return object, err
}

func blank(data []byte) bool { return len(bytes.TrimSpace(jsonfile.TrimBOM(data))) == 0 }

// decodeEach decodes providers one by one, so that an error can name its own.
func decodeEach[T any](entries map[string]json.RawMessage) (map[string]T, error) {
	decoded := make(map[string]T, len(entries))
	for _, id := range slices.Sorted(maps.Keys(entries)) {
		var entry T
		if err := jsonfile.Decode(entries[id], &entry); err != nil {
			return nil, fmt.Errorf("provider %q: %w", id, err)
		}
		decoded[id] = entry
	}
	return decoded, nil
}
