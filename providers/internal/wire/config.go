// Package wire holds what every wire API does alike: assembling a request from
// cached pieces, reading a stream under an idle limit, and judging failures.
package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"bot/providers"
)

// Config is everything a wire needs to call one model.
type Config struct {
	providers.Info
	Alias     string // the host's name for the model, if that is not its ID
	BaseURL   string
	Reasoning Reasoning
	Compat    Compat
	Sampling  map[string]json.RawMessage // extra fields of an OpenAI request

	Client *http.Client
	// Access is asked before each request, so a credential may change in a run.
	Access func(context.Context) (*Access, error)
	// Idle is how long a call may go without the reply growing.
	Idle time.Duration
}

// AddSampling lays the sampling parameters over a request's fields. They may
// not replace its tools, its streaming or the field that holds its history.
func (c *Config) AddSampling(fields map[string]json.RawMessage, history string) error {
	for name, value := range c.Sampling {
		if name == history || name == "tools" || name == "stream" {
			return fmt.Errorf("samplingParams may not set %q", name)
		}
		fields[name] = value
	}
	return nil
}

// Off is the reasoning level at which a model does not think.
const Off = "off"

// Reasoning is a level that the model supports.
type Reasoning struct {
	Level string // empty for a model that cannot reason
	Name  string // the host's word for the level, if it has its own
}

// On reports whether the model is to think.
func (r Reasoning) On() bool { return r.Level != "" && r.Level != Off }

// Budget is the level as a number of thinking tokens.
func (r Reasoning) Budget() int {
	switch r.Level {
	case "", Off:
		return 0
	case "minimal":
		return 1024
	case "low":
		return 2048
	case "medium":
		return 8192
	}
	return 16384
}

// Compat says how a host departs from its wire API, in models.json's words.
type Compat struct {
	MaxTokensField           string `json:"maxTokensField"`
	SupportsStore            bool   `json:"supportsStore"`
	SupportsDeveloperRole    bool   `json:"supportsDeveloperRole"`
	SupportsReasoningEffort  bool   `json:"supportsReasoningEffort"`
	SupportsUsageInStreaming bool   `json:"supportsUsageInStreaming"`
	SupportsFinishReason     bool   `json:"supportsFinishReason"`
	PromptCacheKeyMode       string `json:"promptCacheKeyMode"`
	CacheControlFormat       string `json:"cacheControlFormat"`

	RequiresToolResultName           bool `json:"requiresToolResultName"`
	RequiresAssistantAfterToolResult bool `json:"requiresAssistantAfterToolResult"`
	RequiresThinkingAsText           bool `json:"requiresThinkingAsText"`
	RequiresReasoningContent         bool `json:"requiresReasoningContentOnAssistantMessages"`

	ThinkingFormat       string                     `json:"thinkingFormat"`
	ChatTemplateKwargs   map[string]json.RawMessage `json:"chatTemplateKwargs"`
	ChatTemplateArgs     map[string]json.RawMessage `json:"chatTemplateArgs"`
	OpenRouterRouting    map[string]json.RawMessage `json:"openRouterRouting"`
	VercelGatewayRouting map[string]json.RawMessage `json:"vercelGatewayRouting"`

	ForceAdaptiveThinking           bool `json:"forceAdaptiveThinking"`
	SupportsEagerToolInputStreaming bool `json:"supportsEagerToolInputStreaming"`
}

// DefaultCompat suits a host that nothing is known of.
func DefaultCompat() Compat {
	return Compat{
		MaxTokensField: "max_completion_tokens", ThinkingFormat: "openai",
		SupportsReasoningEffort: true, SupportsUsageInStreaming: true, SupportsFinishReason: true,
	}
}
