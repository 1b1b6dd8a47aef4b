// Package responses speaks the openai-responses wire API, which Azure serves too,
// through openai-go. Importing it makes that API available.
package responses

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	sdk "github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"bot/providers"
	"bot/providers/internal/wire"
)

func init() { wire.Responses = open }

type model struct {
	config  wire.Config
	service sdk.ResponseService
	params  sdk.ResponseNewParams // what every request has
	system  sdk.EasyInputMessageRole
}

func open(config wire.Config) (providers.Model, error) {
	base, _, _ := strings.Cut(wire.Endpoint(config.BaseURL, "/"), "?")
	m := &model{
		config: config, system: sdk.EasyInputMessageRoleSystem,
		// Unlike the SDK's client, a service that is built directly reads no environment.
		service: sdk.NewResponseService(option.WithBaseURL(base), option.WithMaxRetries(0)),
		params:  sdk.ResponseNewParams{Model: cmp.Or(config.Alias, config.ID), Store: param.NewOpt(false)},
	}
	if r := config.Reasoning; r.Level != "" {
		// Nothing is stored, so the reasoning itself must come back to be replayed.
		m.params.Include = []sdk.ResponseIncludable{sdk.ResponseIncludableReasoningEncryptedContent}
		if config.Compat.SupportsReasoningEffort {
			m.params.Reasoning = effort(r)
		}
		if config.Compat.SupportsDeveloperRole {
			m.system = sdk.EasyInputMessageRoleDeveloper
		}
	}
	sampling := map[string]json.RawMessage{}
	if err := config.AddSampling(sampling, "input"); err != nil {
		return nil, err
	}
	extra := map[string]any{"stream": true} // the SDK sets it, and need not search the history for it
	for name, value := range sampling {
		extra[name] = value
	}
	m.params.SetExtraFields(extra)
	return m, nil
}

func effort(r wire.Reasoning) shared.ReasoningParam {
	if !r.On() {
		return shared.ReasoningParam{Effort: shared.ReasoningEffort(cmp.Or(r.Name, "none"))}
	}
	return shared.ReasoningParam{Effort: shared.ReasoningEffort(cmp.Or(r.Name, r.Level)), Summary: shared.ReasoningSummaryAuto}
}

func (m *model) Info() providers.Info { return m.config.Info }

func (m *model) Complete(ctx context.Context, req *providers.Request) (*providers.Message, error) {
	turn := &reply{}
	return m.config.Converse(ctx, req, turn, func(ctx context.Context, x *wire.Exchange) error {
		stream := m.service.NewStreaming(ctx, sdk.ResponseNewParams{}, option.WithHTTPClient(x), option.WithRequestBody("application/json", m.body(req)))
		if err := stream.Err(); err != nil {
			return x.Unsent(err)
		}
		return x.Read(turn) // the SDK's own loop gives up at a keep-alive that is not JSON
	})
}

// body adds the tools and the history to the parameters. Each is encoded once,
// where the SDK would encode them all again at every turn.
func (m *model) body(req *providers.Request) []byte {
	const leastCap = 16
	params := m.params
	params.MaxOutputTokens = param.NewOpt(int64(max(m.config.OutputCap(req), leastCap)))
	if req.Session != "" && m.config.Compat.PromptCacheKeyMode != "disabled" {
		params.PromptCacheKey = param.NewOpt(wire.CacheKey(req.Session))
	}
	body := wire.NewBody(2*(len(req.Messages)+len(req.Tools)) + 8)
	body.AddString("{")
	body.Add(wire.Members(params))
	body.AddTools(req.Tools, m, encodeTool, false)
	body.AddString(`,"input":[`)
	separator := ""
	if !wire.Blank(req.System) {
		body.Add(wire.JSON(plain(m.system, req.System)))
		separator = ","
	}
	for message := range wire.Replay(req.Messages) {
		body.AddString(separator)
		body.Add(message.Encoded(m, m.encode))
		separator = ","
	}
	body.AddString("]}")
	return body.Bytes()
}
