// Package mcp gives agents the tools of Model Context Protocol servers. The
// home's mcp.json defines the servers, and a run's agents share one connection
// to each.
package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"bot/assembly"
	"bot/internal/envvar"
	"bot/internal/files"
	"bot/internal/jsonfile"
	"bot/internal/text"
)

const maxConfigBytes = 1 << 20

// Config is a home's mcp.json. What is wrong with it refuses only a plan that
// needs that part.
type Config struct {
	path    string
	entries map[string]*entry
	err     error
}

// Load reads a home's mcp.json, which need not exist.
func Load(homeDir string) *Config {
	c := &Config{path: filepath.Join(homeDir, "mcp.json")}
	data, _, err := files.Read(c.path, maxConfigBytes, 0)
	if err == nil {
		c.entries, err = parse(data)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		c.err = err
	}
	return c
}

func parse(data []byte) (map[string]*entry, error) {
	var file struct {
		MCPServers map[string]json.RawMessage `json:"mcpServers"`
		Servers    map[string]json.RawMessage `json:"servers"` // as VS Code writes it
	}
	if err := jsonfile.Decode(jsonc.ToJSON(append(jsonfile.TrimBOM(data), '\n')), &file); err != nil {
		return nil, err
	}
	if file.MCPServers == nil && file.Servers == nil {
		return nil, errors.New(`it has no "mcpServers" object around its servers`)
	}
	entries := map[string]*entry{}
	for _, listed := range []map[string]json.RawMessage{file.Servers, file.MCPServers} {
		for name, raw := range listed {
			entries[name] = parseEntry(raw)
		}
	}
	return entries, nil
}

// Check refuses a plan that lists a server which the home does not define well.
// It starts nothing and needs no variable.
func (c *Config) Check(plan *assembly.Plan) error {
	var refusals []string
	code := assembly.ValueInvalid
	for _, name := range Listed(plan) {
		switch e := c.entries[name]; {
		case c.err != nil:
			return c.refusal(code, fmt.Sprintf("This file cannot be used: %v.", c.err))
		case e == nil:
			code = assembly.MCPUnresolved
			refusals = append(refusals, fmt.Sprintf(`Define the server %s under "mcpServers", or take it off the assembly's mcp list.%s`, name, c.hint(name)))
		case e.err != nil:
			refusals = append(refusals, fmt.Sprintf("The server %s cannot be used: %v.", name, e.err))
		}
	}
	if refusals == nil {
		return nil
	}
	return c.refusal(code, strings.Join(refusals, " "))
}

func (c *Config) refusal(code, message string) error {
	return assembly.Refusals{{Code: code, Path: c.path, Message: message}}
}

func (c *Config) hint(name string) string {
	if near := text.Suggest(name, slices.Sorted(maps.Keys(c.entries))); near != "" {
		return " Did you mean " + near + "?"
	}
	return ""
}

// Listed names, in order, the servers of every agent that a plan can start.
func Listed(plan *assembly.Plan) (names []string) {
	for agent := range plan.Agents() {
		names = append(names, agent.MCP...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Resolve is Check, and then fills in the variables of the plan's servers.
func (c *Config) Resolve(plan *assembly.Plan, environ []string, offline bool) ([]Definition, error) {
	if err := c.Check(plan); err != nil {
		return nil, err
	}
	var definitions []Definition
	for _, name := range Listed(plan) {
		x := expansion{env: envvar.Parse(environ), workspace: plan.Workdir}
		d := x.define(name, c.entries[name])
		if len(x.unset) > 0 {
			return nil, c.refusal(assembly.CredentialMissing, fmt.Sprintf("Set %s, which the server %s needs.", strings.Join(x.unset, " and "), name))
		}
		if err := d.validate(offline); err != nil {
			return nil, c.refusal(assembly.ValueInvalid, fmt.Sprintf("The server %s cannot be used: %v.", name, err))
		}
		definitions = append(definitions, d)
	}
	return definitions, nil
}
