package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bot/internal/jsonfile"
	"bot/internal/text"
)

const (
	defaultStartSeconds   = 120 // a first `npx` or `docker run` downloads the server
	defaultTimeoutSeconds = 300
	maxSeconds            = 1 << 20
)

// entry is one server as written, with the spellings of the common clients.
type entry struct {
	Type     string `json:"type"`
	Disabled bool   `json:"disabled"`

	Command string          `json:"command"`
	Args    []word          `json:"args"`
	Env     map[string]word `json:"env"`
	EnvFile string          `json:"envFile"`
	Cwd     string          `json:"cwd"`

	URL       string          `json:"url"`
	ServerURL string          `json:"serverUrl"`
	HTTPURL   string          `json:"httpUrl"`
	Headers   map[string]word `json:"headers"`

	IncludeTools  []string `json:"includeTools"`
	ExcludeTools  []string `json:"excludeTools"`
	DisabledTools []string `json:"disabledTools"`

	StartSeconds   float64 `json:"startSeconds"`
	TimeoutSeconds float64 `json:"timeoutSeconds"`

	err error
}

var (
	entryKeys = []string{
		"type", "disabled", "command", "args", "env", "envFile", "cwd", "url", "serverUrl", "httpUrl", "headers",
		"includeTools", "excludeTools", "disabledTools", "startSeconds", "timeoutSeconds",
	}
	// othersKeys are other clients', and near enough to ours to pass for a slip.
	othersKeys = []string{"timeout", "enabled", "name", "tools", "dev", "trust", "note", "icon", "id"}
)

// word is a string that may be written as a number or a boolean.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"[{n`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(w))
	}
	*w = word(data)
	return nil
}

// parseEntry keeps what it could read of a bad entry, for its secrets' sake.
func parseEntry(raw json.RawMessage) *entry {
	e := &entry{StartSeconds: defaultStartSeconds, TimeoutSeconds: defaultTimeoutSeconds}
	err := jsonfile.Decode(raw, e)
	e.URL = cmp.Or(e.URL, e.ServerURL, e.HTTPURL)
	e.err = cmp.Or(err, misspelling(raw), e.validate())
	return e
}

// misspelling lets an unknown key pass, as the file may be shared with other
// clients, unless it is nearly one of ours.
func misspelling(raw json.RawMessage) error {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(raw, &fields) // the entry's own decoding reports it
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		near := text.Suggest(key, entryKeys)
		if near != "" && !strings.EqualFold(near, key) && !slices.Contains(othersKeys, key) {
			return fmt.Errorf("it has the unknown key %q; write %q", key, near)
		}
	}
	if string(fields["enabled"]) == "false" {
		return errors.New(`it is turned off; remove "enabled"`)
	}
	return nil
}

func (e *entry) validate() error {
	kind := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(e.Type))
	switch {
	case e.Disabled:
		return errors.New(`it is turned off; remove "disabled"`)
	case kind == "sse":
		return errors.New(`the old SSE transport is not spoken; give the server's streamable HTTP address, which often ends in /mcp, with "type": "http"`)
	case !slices.Contains([]string{"", "stdio", "http", "streamablehttp"}, kind):
		return errors.New(`"type" must be "stdio" or "http"`)
	case (e.Command == "") == (e.URL == ""):
		return errors.New(`give it either a "command" or a "url"`)
	case e.EnvFile != "":
		return errors.New(`"envFile" is not read; export its variables and name each under "env", as in "TOKEN": "${TOKEN}"`)
	case min(e.StartSeconds, e.TimeoutSeconds) <= 0 || max(e.StartSeconds, e.TimeoutSeconds) > maxSeconds:
		return fmt.Errorf(`"startSeconds" and "timeoutSeconds" must be above 0 and at most %d`, maxSeconds)
	}
	var x expansion
	x.define("", e)
	return x.err
}
