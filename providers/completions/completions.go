// Package completions speaks the openai-completions wire API: chat completions,
// as OpenAI and the many hosts that imitate it serve them.
package completions

import (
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
	capKey string // opens the output cap, unless sampling parameters set one
	system string // opens the system message
	marked bool   // whether the host wants cache markers
	prompt wire.Prompt

	mistral bool // whether it speaks Mistral's dialect
}

// New returns a model, or an error if its compat flags make no sense.
func New(config wire.Config) (providers.Model, error) { return open(config, false) }

func open(config wire.Config, mistral bool) (providers.Model, error) {
	fields, err := settings(&config)
	if err != nil {
		return nil, err
	}
	m := &model{
		config: config, url: wire.Endpoint(config.BaseURL, "/chat/completions"),
		head:   append([]byte("{"), wire.Members(fields)...),
		system: `{"role":"system","content":`,
		marked: config.Compat.CacheControlFormat == "anthropic", mistral: mistral,
	}
	if fields[config.Compat.MaxTokensField] == nil {
		m.capKey = `,"` + config.Compat.MaxTokensField + `":`
	}
	if config.Compat.SupportsDeveloperRole && config.Reasoning.Level != "" {
		m.system = `{"role":"developer","content":`
	}
	return m, nil
}

func (m *model) Info() providers.Info { return m.config.Info }

func (m *model) Complete(ctx context.Context, req *providers.Request) (*providers.Message, error) {
	body := wire.NewBody(2*(len(req.Messages)+len(req.Tools)) + 16)
	body.Add(m.head)
	if m.capKey != "" {
		body.AddString(m.capKey + strconv.Itoa(m.config.OutputCap(req)))
	}
	if m.config.Compat.PromptCacheKeyMode == "enabled" && req.Session != "" {
		body.AddString(`,"prompt_cache_key":` + string(wire.JSON(wire.CacheKey(req.Session))))
	}
	body.AddTools(req.Tools, m, encodeTool, m.marked)
	body.AddString(`,"messages":[`)
	m.addHistory(body, req)
	body.AddString("]}")
	return m.config.Call(ctx, m.url, req, body, &reply{})
}

func encodeTool(tool *providers.Tool) []byte {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	return wire.JSON(struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}{"function", function{tool.Name, tool.Description, wire.Schema(tool)}})
}

// history writes the entries of the messages array.
type history struct {
	*model
	body      *wire.Body
	separator string
	afterTool bool
	images    [][]byte // of the latest results; only a user's message can carry them
}

func (m *model) addHistory(body *wire.Body, req *providers.Request) {
	h := history{model: m, body: body}
	if !wire.Blank(req.System) {
		h.addSystem(req.System)
	}
	for message := range wire.Replay(req.Messages) {
		if message.Role != providers.RoleToolResult {
			h.addImages()
		}
		if message.Role == providers.RoleUser {
			h.bridge()
		}
		entry, images := splitEntry(message, message.Encoded(m, m.encode))
		h.next()
		if m.marked && message == req.Messages[len(req.Messages)-1] && message.Role != providers.RoleAssistant {
			body.Add(entry[:len(entry)-len("]}")])
			body.MarkCached()
			body.AddString("]}")
		} else {
			body.Add(entry)
		}
		if h.afterTool = message.Role == providers.RoleToolResult; len(images) > 0 {
			h.images = append(h.images, images)
		}
	}
	h.addImages()
}

func (h *history) next() {
	h.body.AddString(h.separator)
	h.separator = ","
}

func (h *history) addSystem(prompt string) {
	h.next()
	h.body.AddString(h.system)
	if h.marked {
		h.body.AddCachedText(h.prompt.Encoded(prompt))
	} else {
		h.body.Add(h.prompt.Encoded(prompt))
	}
	h.body.AddString("}")
}

func (h *history) addImages() {
	if len(h.images) == 0 {
		return
	}
	h.bridge()
	h.next()
	h.body.AddString(`{"role":"user","content":[{"type":"text","text":"Images from the tool results above:"}`)
	for _, parts := range h.images {
		h.body.AddString(",")
		h.body.Add(parts)
	}
	h.body.AddString("]}")
	h.images = nil
}

// bridge serves hosts that refuse a user's message straight after a result.
func (h *history) bridge() {
	if h.afterTool && h.config.Compat.RequiresAssistantAfterToolResult {
		h.next()
		h.body.AddString(`{"role":"assistant","content":"I have read the tool results."}`)
	}
	h.afterTool = false
}
