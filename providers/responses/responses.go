// Package responses speaks the openai-responses wire API, which Azure serves too.
package responses

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"

	"bot/providers"
	"bot/providers/internal/wire"
)

type model struct {
	config wire.Config
	url    string
	head   []byte // the fields that every request has
	system string // opens the system message
	prompt wire.Prompt
}

// New returns a model, or an error if its sampling parameters make no sense.
func New(config wire.Config) (providers.Model, error) {
	fields := map[string]json.RawMessage{
		"model": wire.JSON(cmp.Or(config.Alias, config.ID)), "stream": wire.JSON(true), "store": wire.JSON(false),
	}
	m := &model{config: config, url: wire.Endpoint(config.BaseURL, "/responses"), system: `{"role":"system","content":`}
	if r := config.Reasoning; r.Level != "" {
		// Nothing is stored, so the reasoning itself must come back to be replayed.
		fields["include"] = wire.JSON([]string{"reasoning.encrypted_content"})
		if config.Compat.SupportsReasoningEffort {
			fields["reasoning"] = effort(r)
		}
		if config.Compat.SupportsDeveloperRole {
			m.system = `{"role":"developer","content":`
		}
	}
	if err := config.AddSampling(fields, "input"); err != nil {
		return nil, err
	}
	m.head = append([]byte("{"), wire.Members(fields)...)
	return m, nil
}

func effort(r wire.Reasoning) []byte {
	type reasoning struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary,omitempty"`
	}
	if !r.On() {
		return wire.JSON(reasoning{Effort: cmp.Or(r.Name, "none")})
	}
	return wire.JSON(reasoning{cmp.Or(r.Name, r.Level), "auto"})
}

func (m *model) Info() providers.Info { return m.config.Info }

func (m *model) Complete(ctx context.Context, req *providers.Request) (*providers.Message, error) {
	const leastCap = 16
	body := wire.NewBody(2*(len(req.Messages)+len(req.Tools)) + 16)
	body.Add(m.head)
	if m.config.Sampling["max_output_tokens"] == nil {
		body.AddString(`,"max_output_tokens":` + strconv.Itoa(max(m.config.OutputCap(req), leastCap)))
	}
	if m.config.Sampling["prompt_cache_key"] == nil && m.config.Compat.PromptCacheKeyMode != "disabled" {
		body.AddString(wire.CacheKey(req.Session))
	}
	body.AddTools(req.Tools, m, encodeTool, false)
	body.AddString(`,"input":[`)
	separator := ""
	if !wire.Blank(req.System) {
		body.AddString(m.system)
		body.Add(m.prompt.Encoded(req.System))
		body.AddString("}")
		separator = ","
	}
	for message := range wire.Replay(req.Messages) {
		body.AddString(separator)
		body.Add(message.Encoded(m, m.encode))
		separator = ","
	}
	body.AddString("]}")
	return m.config.Call(ctx, m.url, req, body, &reply{})
}

func encodeTool(tool *providers.Tool) []byte {
	return wire.JSON(struct {
		Type        string          `json:"type"`
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
		Strict      bool            `json:"strict"` // left out, it makes every optional argument required
	}{"function", tool.Name, tool.Description, wire.Schema(tool), false})
}
