package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bot/internal/failure"
	"bot/internal/jsonfile"
	"bot/providers/pifiles"
)

// listing is a models.json that has a new entry.
type listing struct {
	before, after []byte // before is nil if there was no file
}

// list adds an entry to models.json, or its model to a provider that is there
// already, and keeps every byte of the file. It writes nothing.
func (s *surveyed) list(provider string, entry listedProvider) (*listing, error) {
	path := s.dir.ModelsPath()
	before, err := os.ReadFile(path) // the survey has judged its size and owner
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, failure.Filesystem("read %s: %w", path, err)
	}
	providers := map[string]listedProvider{provider: entry}
	plain := jsonfile.TrimBOM(before)
	if len(bytes.TrimSpace(plain)) == 0 {
		after, err := json.MarshalIndent(map[string]map[string]listedProvider{"providers": providers}, "", "  ")
		return &listing{before, append(after, '\n')}, err
	}
	has, listed := s.catalog.Listed[provider]
	if listed && !fits(entry, has) {
		return nil, failure.Integrity("destination-not-empty", "%s was left alone, as it describes %s otherwise; edit it there, or choose another name with --provider", path, provider)
	}
	if after := extend(string(plain), provider, entry); after != "" && lists(after, provider, entry) {
		return &listing{before, slices.Concat(before[:len(before)-len(plain)], []byte(after))}, nil
	}
	member, _ := json.Marshal(providers) // strings and numbers always encode
	return nil, failure.Integrity("destination-not-empty", `%s cannot be edited safely and was left alone; put this under "providers" in it and run the command again: %s`,
		path, member[1:len(member)-1])
}

// fits reports that a listed provider lacks only the entry's model.
func fits(entry listedProvider, has pifiles.Provider) bool {
	return len(entry.Models) == 1 && !slices.ContainsFunc(has.Models, func(m pifiles.Model) bool { return m.ID == entry.Models[0].ID }) &&
		(entry.BaseURL == "" || entry.BaseURL == strings.TrimRight(has.BaseURL, "/")) && (entry.API == "" || entry.API == has.API)
}

// extend gives "" for a file that is more than JSON, such as one with comments.
func extend(file, provider string, entry listedProvider) string {
	providers := gjson.Get(file, "providers")
	own := providers.Get(gjson.Escape(provider))
	switch models := own.Get("models"); {
	case !gjson.Valid(file) || !providers.IsObject():
		return ""
	case models.IsArray():
		return insert(file, models, entry.Models)
	case own.IsObject():
		return insert(file, own, listedProvider{Models: entry.Models})
	}
	return insert(file, providers, map[string]listedProvider{provider: entry})
}

// insert puts the members of more at the end of an object or an array, laid out as the file is.
func insert(file string, into gjson.Result, more any) string {
	const space = " \t\r\n"
	head := strings.TrimRight(file[:into.Index+len(into.Raw)-1], space)
	gap := file[len(head) : into.Index+len(into.Raw)-1]
	added, _ := json.Marshal(more) // strings and numbers always encode
	if i := strings.LastIndexByte(gap, '\n'); i >= 0 {
		_, second, _ := strings.Cut(strings.TrimSpace(file), "\n")
		added, _ = json.MarshalIndent(more, gap[i+1:], second[:len(second)-len(strings.TrimLeft(second, " \t"))])
	}
	members := strings.TrimRight(string(added[1:len(added)-1]), space)
	if strings.Contains(gap, "\r\n") {
		members = strings.ReplaceAll(members, "\n", "\r\n")
	}
	if len(head) > into.Index+1 {
		members = "," + members
	}
	return head + members + file[len(head):]
}

// lists reads an edited file back, since with a repeated key the edit may be in
// the one that does not count.
func lists(file, provider string, entry listedProvider) bool {
	var read struct{ Providers map[string]listedProvider }
	err := json.Unmarshal([]byte(file), &read)
	has, listed := read.Providers[provider]
	return err == nil && listed && (len(entry.Models) == 0 || slices.Contains(has.Models, entry.Models[0]))
}

// write fails with fs.ErrExist if the file is no longer as it was read.
func (l *listing) write(dir pifiles.Dir) error {
	if l.before == nil {
		return dir.CreateModels(l.after)
	}
	return pifiles.Publish(dir.ModelsPath(), l.after, func(temporary, path string) error {
		if now, err := os.ReadFile(path); err != nil || !bytes.Equal(now, l.before) {
			return cmp.Or(err, fs.ErrExist)
		}
		return os.Rename(temporary, path)
	})
}
