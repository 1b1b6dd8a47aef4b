package pifiles

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"bot/internal/files"
	"bot/internal/jsonfile"
	"bot/internal/text"
)

// members is a JSON object whose values are kept as they were written.
type members map[string]json.RawMessage

var errLockLost = errors.New("another process broke the lock")

// Store makes a credential its provider's whole entry.
func (d Dir) Store(ctx context.Context, provider string, credential Credential) error {
	return d.update(ctx, provider, func(json.RawMessage) (json.RawMessage, error) { return encode(credential) })
}

// Delete removes a provider's entry, if it has one.
func (d Dir) Delete(ctx context.Context, provider string) error {
	if found, err := inspect(string(d), privateDir); !found || err != nil {
		return err
	}
	return d.update(ctx, provider, func(json.RawMessage) (json.RawMessage, error) { return nil, nil })
}

// Amend gives a provider's entry, zero if it has none, to change, and stores what
// that returns unless it is nil. No other process changes the file in between,
// and the entry keeps the fields that bot does not know.
func (d Dir) Amend(ctx context.Context, provider string, change func(Credential) (*Credential, error)) error {
	return d.update(ctx, provider, func(entry json.RawMessage) (json.RawMessage, error) {
		var current Credential
		var fields members
		if entry != nil {
			if err := jsonfile.Decode(entry, &current); err != nil {
				return nil, corrupt(d.AuthPath(), fmt.Errorf("provider %q: %w", provider, err))
			}
		}
		next, err := change(current)
		if next == nil || err != nil {
			return entry, err
		}
		changed, err := encode(next)
		if err != nil {
			return nil, err
		}
		_ = json.Unmarshal(entry, &fields) // decoded above, or absent
		if err := json.Unmarshal(changed, &fields); err != nil {
			return nil, err
		}
		return encode(fields)
	})
}

// update changes one entry of auth.json under its lock. A nil entry is absent.
func (d Dir) update(ctx context.Context, provider string, change func(json.RawMessage) (json.RawMessage, error)) error {
	if err := d.create(); err != nil {
		return err
	}
	held, err := acquire(ctx, d.AuthPath(), lockPatience)
	if err != nil {
		return err
	}
	defer held.release()
	entries, err := d.readEntries()
	if err != nil {
		return err
	}
	entry, err := change(entries[provider])
	if err != nil || bytes.Equal(entry, entries[provider]) {
		return err
	}
	next := members{}
	maps.Copy(next, entries)
	if next[provider] = entry; entry == nil {
		delete(next, provider)
	}
	if err = d.writeEntries(next, held); errors.Is(err, errLockLost) {
		// The change may be a token that cannot be had again: put it in the file as it is now.
		return d.update(context.WithoutCancel(ctx), provider, func(json.RawMessage) (json.RawMessage, error) { return entry, nil })
	}
	return err
}

func (d Dir) writeEntries(entries members, held *lock) error {
	data, err := encode(entries)
	if err != nil {
		return err
	}
	if len(data) > maxAuth {
		return corrupt(d.AuthPath(), fmt.Errorf("it would be larger than %s", text.Size(maxAuth)))
	}
	return Publish(d.AuthPath(), data, func(temporary, path string) error {
		if !held.held() {
			return errLockLost
		}
		return os.Rename(temporary, path)
	})
}

// CreateModels writes a models.json. If there is one, its error is fs.ErrExist.
func (d Dir) CreateModels(data []byte) error {
	if err := d.create(); err != nil {
		return err
	}
	return Create(d.ModelsPath(), data)
}

// Create writes a private file whole or not at all, and never over another.
func Create(path string, data []byte) error { return Publish(path, data, os.Link) }

func (d Dir) create() error {
	found, err := inspect(string(d), privateDir)
	if found || err != nil {
		return err
	}
	return os.MkdirAll(string(d), privateDir.Perm())
}

// Publish is files.Publish for a file whose name must outlast a power cut too.
func Publish(path string, data []byte, place func(temporary, path string) error) error {
	err := files.Publish(path, data, place)
	if err == nil {
		_ = files.Sync(filepath.Dir(path)) // the change has been made, and some file systems cannot do this
	}
	return err
}

func encode(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(v)
	return out.Bytes(), err
}
