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

	"bot/providers/internal/jsonfile"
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

	Access  string  `json:"access"`
	Refresh string  `json:"refresh"`
	Expires float64 `json:"expires"` // epoch milliseconds
}

// staleLock is the age at which Pi's lock counts as abandoned.
const staleLock = 30 * time.Second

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
		lock, err := os.Lstat(d.AuthPath() + ".lock")
		if err != nil || time.Since(lock.ModTime()) > staleLock || time.Since(began) > staleLock {
			return d.readAuth() // the writer may have finished just now
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (d Dir) readAuth() (map[string]Credential, error) {
	data, err := d.read(d.AuthPath(), maxAuth)
	if err != nil {
		return nil, err
	}
	if blank(data) {
		return nil, nil
	}
	var entries map[string]json.RawMessage
	if err := jsonfile.Decode(data, &entries); err != nil {
		return nil, corrupt(d.AuthPath(), err)
	}
	stored, err := decodeEach[Credential](entries)
	if err != nil {
		return nil, corrupt(d.AuthPath(), err)
	}
	return stored, nil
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
