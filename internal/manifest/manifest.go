// Package manifest reads the list of items that a FANOUT runs.
package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/text"
)

const (
	// MaxBytes bounds the file that holds a list.
	MaxBytes = 64 << 20
	// MaxRequest bounds one entry, which becomes a run's request.
	MaxRequest = assembly.MaxRequestBytes
	maxID      = 128
)

// Item is one entry of a list.
type Item struct {
	ID      string
	Request []byte // the entry as compact JSON
	SHA256  string
}

// Rules are what a FANOUT asks of its list.
type Rules struct {
	Key      string // of the top-level array
	Min, Max int
}

// Parse gives the items in id order, or an error that names the entry at fault.
func Parse(data []byte, rules Rules) ([]Item, error) {
	var top map[string]json.RawMessage
	if json.Unmarshal(data, &top) != nil || !bytes.HasPrefix(top[rules.Key], []byte("[")) {
		return nil, fmt.Errorf("the list must be a JSON object with an array named %q at its top level", rules.Key)
	}
	entries := json.NewDecoder(bytes.NewReader(top[rules.Key]))
	if _, err := entries.Token(); err != nil {
		return nil, err
	}
	var items []Item
	for entries.More() {
		if len(items) == rules.Max {
			return nil, fmt.Errorf("%s has more than %d entries; shorten it, or raise max-items", rules.Key, rules.Max)
		}
		item, err := next(entries)
		if err != nil {
			return nil, fmt.Errorf("%s[%d] %w", rules.Key, len(items), err)
		}
		items = append(items, item)
	}
	if len(items) < rules.Min {
		return nil, fmt.Errorf("%s has %d entries and needs at least %d; set min-items if fewer should pass", rules.Key, len(items), rules.Min)
	}
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(a.ID, b.ID) })
	for i := 1; i < len(items); i++ {
		if items[i].ID == items[i-1].ID {
			return nil, fmt.Errorf("%s has two entries with the id %q; ids must be unique", rules.Key, items[i].ID)
		}
	}
	return items, nil
}

func next(entries *json.Decoder) (Item, error) {
	var raw json.RawMessage
	if err := entries.Decode(&raw); err != nil {
		return Item{}, err
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil || len(fields) != 2 || fields["id"] == nil || fields["input"] == nil {
		return Item{}, errors.New(`must be an object with exactly the keys "id" and "input"`)
	}
	var id string
	if json.Unmarshal(fields["id"], &id) != nil || !validID(id) {
		return Item{}, fmt.Errorf("has the id %s; an id is a string of 1 to %d lower-case letters, digits, - and _, starting with a letter or digit. Put a path or title in \"input\", and respell or hash it for the id",
			text.Prefix(string(fields["id"]), 160), maxID)
	}
	if fields["input"][0] != '{' {
		return Item{}, fmt.Errorf(`(%s) must have an object as its "input"`, id)
	}
	request := bytes.NewBuffer(make([]byte, 0, len(raw)))
	if err := json.Compact(request, raw); err != nil {
		return Item{}, err
	}
	if request.Len() > MaxRequest {
		return Item{}, fmt.Errorf("(%s) is over %d bytes; put its data in a file and pass the path", id, MaxRequest)
	}
	return Item{ID: id, Request: request.Bytes(), SHA256: files.Sum(request.Bytes()).SHA256}, nil
}

func validID(id string) bool {
	return id != "" && len(id) <= maxID && id[0] != '-' && id[0] != '_' &&
		strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}
