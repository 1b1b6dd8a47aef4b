// Package setup gives a new home its default intelligence. It creates files or
// adds to models.json, and never changes what a person wrote.
package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"gopkg.in/yaml.v3"

	"bot/assembly"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/providers/pifiles"
)

const usualReasoning = "medium"

// Row is an intelligence.
type Row struct {
	Provider  string `json:"provider" yaml:"provider"`
	Model     string `json:"model" yaml:"model"`
	Reasoning string `json:"reasoning" yaml:"reasoning"`
}

// Request is what was asked for. Any of it may be empty.
type Request struct {
	Row
	Server
}

// Result is what the home now has.
type Result struct {
	Row
	Config   string   `json:"config"`
	Created  []string `json:"created"`
	Extended []string `json:"extended,omitempty"`
	// Needs is what must still be done before a run, if anything.
	Needs string `json:"needs,omitempty"`
}

// Init writes the home's config.yaml and, for a server that Pi's files lack,
// models.json.
func Init(ctx context.Context, h home.Home, environ []string, asked Request) (*Result, error) {
	if err := asked.check(); err != nil {
		return nil, err
	}
	known, err := survey(ctx, environ)
	if err != nil {
		return nil, err
	}
	result := &Result{Config: h.Config(), Created: []string{}}
	if _, err := os.Lstat(h.Config()); err == nil {
		return result, result.keep(ctx, h, known, asked)
	}
	var models *listing
	if result.Row, models, err = known.choose(ctx, asked); err != nil {
		return nil, err
	}
	if _, err := h.Establish(); err != nil {
		return nil, err
	}
	if models != nil {
		if err := models.write(known.dir); err != nil {
			return nil, creationFailure(known.dir.ModelsPath(), err)
		}
		if models.before == nil {
			result.Created = append(result.Created, known.dir.ModelsPath())
		} else {
			result.Extended = []string{known.dir.ModelsPath()}
		}
	}
	if err := pifiles.Create(h.Config(), result.config()); err != nil {
		return nil, creationFailure(h.Config(), err)
	}
	result.Created = append(result.Created, h.Config())
	result.Needs, err = needs(ctx, environ, result.Row)
	return result, err
}

// keep accepts the configuration that is there if it is what was asked for, so
// that a script may run init every time.
func (r *Result) keep(ctx context.Context, h home.Home, known *surveyed, asked Request) error {
	config, refusals := assembly.ReadConfig(h.Dir, "/")
	if refusals != nil {
		return failure.Integrity("destination-not-empty", "%s exists and was left alone, but has a fault: %s", h.Config(), refusals[0].Message)
	}
	has, ok := config.Intelligences["default"]
	r.Row = Row{has.Provider, has.Model, has.Reasoning}
	wanted := Row{cmp.Or(asked.Provider, has.Provider), cmp.Or(asked.Model, has.Model), cmp.Or(asked.Reasoning, has.Reasoning)}
	if ok && wanted == r.Row && (asked.BaseURL == "" || known.serves(wanted, asked.BaseURL)) {
		var err error
		r.Needs, err = needs(ctx, known.environ, r.Row)
		return err
	}
	row, models, err := known.choose(ctx, asked)
	switch {
	case err != nil:
		return err
	case models != nil:
		return failure.Integrity("destination-not-empty", "%s exists and was left alone; move it away, or name a new home with --home", h.Config())
	}
	return failure.Integrity("destination-not-empty", "%s exists and was left alone; under intelligences in it, write: default: %s", h.Config(), row.flow())
}

func creationFailure(path string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return failure.Integrity("destination-not-empty", "%s has just changed and was left alone; run `bot init` again", path)
	}
	return failure.Filesystem("write %s: %w", path, err)
}

func (r Row) config() []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(map[string]map[string]Row{"intelligences": {"default": r}}) // strings always encode
	_ = encoder.Close()
	return out.Bytes()
}

// flow spells the row on one line.
func (r Row) flow() string {
	var node yaml.Node
	_ = node.Encode(r) // strings always encode
	node.Style = yaml.FlowStyle
	line, _ := yaml.Marshal(&node)
	return strings.TrimSpace(string(line))
}
