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
	head := `{"model":` + string(wire.JSON(config.ID)) + `,"stream":true`
	switch r := config.Reasoning; {
	case r.Level == wire.Off:
		head += `,"thinking":{"type":"disabled"}`
	case r.On() && config.Compat.ForceAdaptiveThinking:
		effort := cmp.Or(r.Name, strings.Replace(r.Level, "minimal", "low", 1))
		// Without a summary the stream is silent while the model thinks, and would seem idle.
		head += `,"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":` + string(wire.JSON(effort)) + "}"
	}
	path := "/v1/messages"
	if strings.HasSuffix(strings.TrimRight(config.BaseURL, "/"), "/v1") {
		path = "/messages"
	}
	return &model{config: config, url: wire.Endpoint(config.BaseURL, path), head: head + `,"max_tokens":`}, nil
}

func (m *model) Info() providers.Info { return m.config.Info }

func (m *model) Complete(ctx context.Context, req *providers.Request) (*providers.Message, error) {
	body := wire.NewBody(2*(len(req.Messages)+len(req.Tools)) + 16)
	body.AddString(m.head)
	body.AddString(m.limits(m.config.OutputCap(req)))
	body.AddTools(req.Tools, m, m.encodeTool, true)
	if !wire.Blank(req.System) {
		body.AddString(`,"system":`)
		body.AddCachedText(m.prompt.Encoded(req.System))
	}
	body.AddString(`,"messages":[`)
	m.addHistory(body, req.Messages)
	body.AddString("]}")
	return m.config.Call(ctx, m.url, req, body, &reply{})
}

// limits returns the output cap and a thinking budget that leaves room to answer.
func (m *model) limits(outputCap int) string {
	const leastBudget, leastAnswer = 1024, 1024
	limits := strconv.Itoa(outputCap)
	budget := min(m.config.Reasoning.Budget(), outputCap-leastAnswer)
	if budget < leastBudget || m.config.Compat.ForceAdaptiveThinking {
		return limits
	}
	return limits + `,"thinking":{"type":"enabled","budget_tokens":` + strconv.Itoa(budget) + "}"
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

// addHistory joins neighbours of one role, as a turn's results must be.
func (m *model) addHistory(body *wire.Body, history []*providers.Message) {
	const user, assistant = `]},{"role":"user","content":[`, `]},{"role":"assistant","content":[`
	var open string
	for message := range wire.Replay(history) {
		next := user
		if message.Role == providers.RoleAssistant {
			next = assistant
		}
		switch open {
		case "":
			body.AddString(strings.TrimPrefix(next, "]},"))
		case next:
			body.AddString(",")
		default:
			body.AddString(next)
		}
		body.Add(message.Encoded(m, m.encode))
		open = next
	}
	if open == user {
		body.MarkCached()
	}
	if open != "" {
		body.AddString("]}")
	}
}
