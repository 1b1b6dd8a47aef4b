// Package bedrock speaks the bedrock-converse-stream wire API. Importing it
// makes that API available.
package bedrock

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"bot/providers"
	"bot/providers/anthropic"
	"bot/providers/catalog"
	"bot/providers/internal/wire"
)

func init() { wire.Clouds[catalog.Bedrock] = open }

type model struct {
	config wire.Config
	url    string
	claude bool
	cache  string // asks for the request so far to be cached, if the model can
	prompt wire.Prompt
}

func open(config wire.Config, ambient wire.Ambient) (providers.Model, error) {
	account, err := readAccount(&config, ambient)
	if err != nil {
		return nil, err
	}
	if !ambient.Keyed {
		if config.Access, err = account.signing(config.Access); err != nil {
			return nil, err
		}
	}
	config.Decode = decode
	base := cmp.Or(config.BaseURL, "https://bedrock-runtime."+account.region+"."+domain(account.region))
	m := &model{config: config, url: wire.Endpoint(base, "/model/"+wire.Segment(config.ID)+"/converse-stream")}
	// An ARN may not name its model, so its flags do.
	marked := config.Compat.CacheControlFormat == "anthropic"
	m.claude = strings.Contains(config.ID, "claude") || marked || config.Compat.ForceAdaptiveThinking
	if predatesCache := strings.Contains(config.ID, "claude-3-") && !strings.Contains(config.ID, "claude-3-7"); marked || m.claude && !predatesCache {
		m.cache = `,{"cachePoint":{"type":"default"}}`
	}
	return m, nil
}

func domain(region string) string {
	if strings.HasPrefix(region, "cn-") {
		return "amazonaws.com.cn"
	}
	return "amazonaws.com"
}

func (m *model) Info() providers.Info { return m.config.Info }

func (m *model) Complete(ctx context.Context, req *providers.Request) (*providers.Message, error) {
	body := wire.NewBody(2*(len(req.Messages)+len(req.Tools)) + 16)
	outputCap := m.config.OutputCap(req)
	body.AddString(`{"inferenceConfig":{"maxTokens":` + strconv.Itoa(outputCap) + "}")
	if thinking := anthropic.Thinking(&m.config, outputCap); thinking != "" && m.claude {
		body.AddString(`,"additionalModelRequestFields":{` + thinking + "}")
	}
	switch {
	case len(req.Tools) > 0:
		body.AddString(`,"toolConfig":{"tools":[`)
		body.AddEach(req.Tools, m, encodeTool)
		body.AddString("]}")
	case slices.ContainsFunc(req.Messages, func(m *providers.Message) bool { return len(m.Calls()) > 0 }):
		// A history with calls is refused unless some tool is on offer.
		body.AddString(`,"toolConfig":{"tools":[{"toolSpec":{"name":"unused","description":"Never call this.","inputSchema":{"json":{"type":"object"}}}}]}`)
	}
	if !wire.Blank(req.System) {
		body.AddString(`,"system":[{"text":`)
		body.Add(m.prompt.Encoded(req.System))
		body.AddString("}" + m.cache + "]")
	}
	body.AddString(`,"messages":[`)
	body.AddTurns(req.Messages, m, m.encode, func() { body.AddString(m.cache) })
	body.AddString("]}")
	return m.config.Call(ctx, m.url, req, body, &reply{})
}
