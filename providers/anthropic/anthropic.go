// Package anthropic speaks the anthropic-messages wire API.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"bot/providers"
	"bot/providers/internal/wire"
)

// Version is the value of the anthropic-version header.
const Version = "2023-06-01"

type model struct {
	config wire.Config
	url    string
	head   string // the fields that every request has, up to the output cap
	prompt wire.Prompt
}

// New returns a model.
func New(config wire.Config) (providers.Model, error) {
	head := `{"model":` + string(wire.JSON(config.ID)) + `,"stream":true,"max_tokens":`
	return &model{config: config, url: wire.Endpoint(wire.Versioned(config.BaseURL), "/messages"), head: head}, nil
}

func (m *model) Info() providers.Info { return m.config.Info }

func (m *model) Complete(ctx context.Context, req *providers.Request) (*providers.Message, error) {
	body := wire.NewBody(2*(len(req.Messages)+len(req.Tools)) + 16)
	body.AddString(m.head)
	outputCap := m.config.OutputCap(req)
	body.AddString(strconv.Itoa(outputCap))
	if thinking := Thinking(&m.config, outputCap); thinking != "" {
		body.AddString("," + thinking)
	}
	body.AddTools(req.Tools, m, m.encodeTool, true)
	if !wire.Blank(req.System) {
		body.AddString(`,"system":`)
		body.AddCachedText(m.prompt.Encoded(req.System))
	}
	body.AddString(`,"messages":[`)
	m.addTurns(body, req.Messages)
	body.AddString("]}")
	return m.config.Call(ctx, m.url, req, body, &reply{})
}

// Thinking returns the members of a request that ask Claude for the configured
// reasoning level, if any do. A budget leaves room to answer.
func Thinking(config *wire.Config, outputCap int) string {
	const leastBudget, leastAnswer = 1024, 1024
	r := config.Reasoning
	switch budget := min(r.Budget(), outputCap-leastAnswer); {
	case r.Level == wire.Off:
		return `"thinking":{"type":"disabled"}`
	case r.On() && config.Compat.ForceAdaptiveThinking:
		effort := cmp.Or(r.Name, strings.Replace(r.Level, "minimal", "low", 1))
		// Without a summary the stream is silent while the model thinks, and would seem idle.
		return `"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":` + string(wire.JSON(effort)) + "}"
	case budget >= leastBudget:
		return `"thinking":{"type":"enabled","budget_tokens":` + strconv.Itoa(budget) + "}"
	}
	return ""
}

func (m *model) encodeTool(tool *providers.Tool) []byte {
	return wire.JSON(struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"input_schema"`
		// Otherwise a long argument is held back whole, and the stream seems idle.
		Eager bool `json:"eager_input_streaming,omitempty"`
	}{tool.Name, tool.Description, wire.Schema(tool), m.config.Compat.SupportsEagerToolInputStreaming})
}
