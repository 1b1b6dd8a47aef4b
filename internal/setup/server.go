package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"bot/internal/failure"
	"bot/internal/text"
	"bot/providers/catalog"
)

// APIs are the wire APIs that a server may be said to speak, the usual one first.
var APIs = []string{catalog.Completions, catalog.Responses, catalog.Messages}

// Server is a host that the catalogue does not have.
type Server struct {
	BaseURL, API  string
	ContextWindow int
}

// listedProvider and listedModel are entries of models.json.
type listedProvider struct {
	BaseURL string        `json:"baseUrl,omitempty"`
	API     string        `json:"api,omitempty"`
	APIKey  string        `json:"apiKey,omitempty"`
	Models  []listedModel `json:"models,omitempty"`
}

type listedModel struct {
	ID            string `json:"id"`
	ContextWindow int    `json:"contextWindow,omitempty"`
}

// check refuses what cannot be meant, and puts the base URL in its usual form.
func (r *Request) check() error {
	switch {
	case r.Reasoning != "" && !slices.Contains(catalog.Levels, r.Reasoning):
		return failure.Request("value-invalid", "--reasoning cannot be %q; use one of %s", r.Reasoning, strings.Join(catalog.Levels, ", "))
	case !isName(r.Provider) || !isName(r.Model):
		return failure.Request("value-invalid", "--provider and --model each take one name, without control characters or space around it")
	case r.ContextWindow < 0:
		return failure.Request("value-invalid", "--context-window is a number of tokens above zero")
	case r.BaseURL == "" && r.API != "":
		return failure.Request("option-required", "--api describes a server; name it with --base-url")
	case r.BaseURL == "":
		return nil
	case r.API != "" && !slices.Contains(APIs, r.API):
		return failure.Request("value-invalid", "--api cannot be %q; use one of %s", r.API, strings.Join(APIs, ", "))
	}
	u, err := url.Parse(r.BaseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return failure.Request("value-invalid", "--base-url must start with http:// or https://, like http://localhost:11434/v1")
	}
	if u.User != nil {
		return failure.Request("value-invalid", "--base-url must not hold a password; give a key afterwards with `bot auth login`")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	if _, builtIn := catalog.BuiltIn(r.Provider); u.Path == "" && !builtIn && r.API != catalog.Messages {
		u.Path = "/v1" // where every common local server has it
	}
	r.BaseURL = u.String()
	return nil
}

func isName(s string) bool { return s == strings.TrimSpace(s) && s == text.Inert(s) }

func (s *surveyed) serves(row Row, baseURL string) bool {
	model, ok := s.catalog.Model(row.Provider, row.Model)
	return ok && strings.TrimRight(model.BaseURL, "/") == baseURL
}

// atServer completes a row for a server, and gives the models.json that lists it.
func (s *surveyed) atServer(ctx context.Context, row Row, server Server) (_ Row, models *listing, err error) {
	row.Provider = cmp.Or(row.Provider, "local")
	_, builtIn := catalog.BuiltIn(row.Provider)
	if builtIn {
		row.Model = cmp.Or(row.Model, s.usualModel(row.Provider))
	}
	if row.Model == "" {
		offered, err := onlyModel(ctx, server.BaseURL)
		if err != nil {
			return row, nil, err
		}
		row.Model, server.ContextWindow = offered.ID, cmp.Or(server.ContextWindow, max(offered.Window, 0))
	}
	if s.serves(row, server.BaseURL) {
		return row, nil, nil
	}
	entry := listedProvider{BaseURL: server.BaseURL, API: server.API}
	if !builtIn {
		entry.API, entry.APIKey = cmp.Or(server.API, APIs[0]), "none"
	}
	if !builtIn || server.ContextWindow > 0 || !slices.Contains(s.catalog.Models(row.Provider), row.Model) {
		entry.Models = []listedModel{{row.Model, server.ContextWindow}}
	}
	models, err = s.list(row.Provider, entry)
	return row, models, err
}

type offeredModel struct {
	ID     string `json:"id"`
	Window int    `json:"max_model_len"` // vLLM says
}

// onlyModel asks a server for its models, and will not guess among several.
func onlyModel(ctx context.Context, baseURL string) (offeredModel, error) {
	offered, err := offeredModels(ctx, baseURL)
	if err != nil {
		return offeredModel{}, failure.Dependency("provider-failed", "the server did not list its models (%w); start it, or name the model with --model", err)
	}
	offered = slices.DeleteFunc(offered, func(m offeredModel) bool {
		return m.ID == "" || !isName(m.ID) || strings.Contains(strings.ToLower(m.ID), "embed")
	})
	if len(offered) == 1 {
		return offered[0], nil
	}
	ids := make([]string, len(offered))
	for i, model := range offered {
		ids[i] = model.ID
	}
	return offeredModel{}, failure.Request("option-required", "name a model with --model; the server has %s", cmp.Or(strings.Join(ids, ", "), "none yet"))
}

func offeredModels(ctx context.Context, baseURL string) ([]offeredModel, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, baseURL, nil)
	if err != nil {
		return nil, err
	}
	request.URL.Path += "/models"
	response, err := http.DefaultClient.Do(request)
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err // a URL can hold a key
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New("it answered " + response.Status)
	}
	var list struct {
		Data []offeredModel `json:"data"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&list) != nil {
		return nil, errors.New("its answer is not such a list")
	}
	return list.Data, nil
}
