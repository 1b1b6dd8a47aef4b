// Package gemini speaks the google-generative-ai wire API, which Vertex AI
// serves too.
package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"bot/providers"
	"bot/providers/internal/wire"
)

type model struct {
	config   wire.Config
	url      string
	thinking string // the end of generationConfig
	// legacy is Gemini 2, which thinks by budget, wants no signatures and takes
	// no image inside a result.
	legacy bool
	prompt wire.Prompt
}

// New returns a model that is served under BaseURL/models.
func New(config wire.Config) (providers.Model, error) {
	name := strings.TrimPrefix(config.ID, "models/")
	m := &model{config: config, legacy: strings.Contains(name, "gemini-2")}
	m.url = wire.WithQuery(wire.Endpoint(config.BaseURL, "/models/"+wire.Segment(name)+":streamGenerateContent"), "alt=sse")
	if config.Reasoning.Level != "" {
		m.thinking = `,"thinkingConfig":` + string(wire.JSON(m.thinkingConfig()))
	}
	return m, nil
}

type thinkingConfig struct {
	IncludeThoughts bool   `json:"includeThoughts,omitempty"`
	Level           string `json:"thinkingLevel,omitempty"`
	Budget          *int   `json:"thinkingBudget,omitempty"`
}

func (m *model) thinkingConfig() thinkingConfig {
	r, pro := m.config.Reasoning, strings.Contains(m.config.ID, "-pro")
	config := thinkingConfig{IncludeThoughts: r.On()}
	if m.legacy {
		config.Budget = new(budget(r, pro, strings.Contains(m.config.ID, "-lite")))
		return config
	}
	level := r.Level
	switch {
	case pro && (level == wire.Off || level == "minimal"):
		level = "low"
	case level == wire.Off: // it cannot stop thinking
		level = "minimal"
	case pro && level == "medium":
		level = "high"
	}
	config.Level = strings.ToUpper(cmp.Or(r.Name, level))
	return config
}

func budget(r wire.Reasoning, pro, lite bool) int {
	switch {
	case r.Level == wire.Off && !pro:
		return 0
	case r.Level == "minimal" && lite:
		return 512
	case r.Level == "minimal", r.Level == wire.Off:
		return 128
	case r.Level == "low", r.Level == "medium":
		return r.Budget()
	case pro:
		return 32768
	}
	return 24576
}

func (m *model) Info() providers.Info { return m.config.Info }

func (m *model) Complete(ctx context.Context, req *providers.Request) (*providers.Message, error) {
	body := wire.NewBody(3*(len(req.Messages)+len(req.Tools)) + 16)
	body.AddString(`{"generationConfig":{"maxOutputTokens":` + strconv.Itoa(m.config.OutputCap(req)) + m.thinking + "}")
	if len(req.Tools) > 0 {
		body.AddString(`,"tools":[{"functionDeclarations":[`)
		body.AddEach(req.Tools, m, encodeTool)
		body.AddString("]}]")
	}
	if !wire.Blank(req.System) {
		body.AddString(`,"systemInstruction":{"parts":[{"text":`)
		body.Add(m.prompt.Encoded(req.System))
		body.AddString("}]}")
	}
	body.AddString(`,"contents":[`)
	m.addHistory(body, req.Messages)
	body.AddString("]}")
	return m.config.Call(ctx, m.url, req, body, &reply{})
}

func encodeTool(tool *providers.Tool) []byte {
	return wire.JSON(struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"parametersJsonSchema"` // "parameters" takes only part of JSON Schema
	}{tool.Name, cmp.Or(tool.Description, tool.Name), wire.Schema(tool)})
}
