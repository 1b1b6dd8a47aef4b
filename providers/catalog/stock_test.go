package catalog

import (
	"math"
	"slices"
	"strings"
	"testing"

	"charm.land/catwalk/pkg/catwalk"

	"bot/providers"
	"bot/providers/pifiles"
)

func TestEveryStockModelCanBeCalled(t *testing.T) {
	var c Catalog
	for _, p := range builtIn {
		ids := c.Models(p.ID)
		if (len(ids) > 0 || p.Usual+p.source != "") && !slices.Contains(ids, p.Usual) {
			t.Errorf("%s lacks its usual model %q", p.ID, p.Usual)
		}
		for _, id := range ids {
			m, _ := c.Model(p.ID, id)
			if m.BaseURL == "" || m.ContextWindow < 1 || m.MaxTokens < 1 || m.Reasons && len(m.Supported()) == 0 {
				t.Errorf("%s/%s is %+v", p.ID, id, m)
			}
			if m.Price != nil && (m.Price.CacheRead > m.Price.Input || m.Price.CacheWrite < m.Price.Input) {
				t.Errorf("%s/%s has its cached prices crossed: %+v", p.ID, id, m.Price)
			}
		}
	}
}

func TestStockFacts(t *testing.T) {
	for _, c := range []struct {
		provider, id, api, levels string
		read, write               float64
	}{
		{"openai", "gpt-5", Responses, "minimal low medium high", 0.125, 1.25},
		{"openai", "gpt-5.1", Responses, "off low medium high", 0.125, 1.25},
		{"openai", "gpt-5.6-sol", Responses, "off low medium high xhigh max", 0.4, 5},
		{"openai", "gpt-5.4-pro", Responses, "medium high xhigh", 30, 30},
		{"google", "gemini-3.7-flash", Gemini, "low medium high", 0.075, 0.75},
		{"deepseek", "deepseek-v4-flash", Completions, "off low high max", 0.0028, 0.14},
		{"opencode", "claude-fable-5", Messages, "minimal low medium high xhigh max", 1, 12.5},
		{"amazon-bedrock", "us.anthropic.claude-opus-4-6-v1", Bedrock, "off minimal low medium high max", 0.5, 6.25},
		{"vercel-ai-gateway", "anthropic/claude-sonnet-4.6", Messages, "off minimal low medium high max", 0.3, 3.75},
	} {
		m, _ := Catalog{}.Model(c.provider, c.id)
		if levels := strings.Join(m.Supported(), " "); m.API != c.api || levels != c.levels || m.Price.CacheRead != c.read || m.Price.CacheWrite != c.write {
			t.Errorf("%s/%s: %s at %s for %+v", c.provider, c.id, m.API, levels, m.Price)
		}
	}
	m, _ := Catalog{}.Model("openai", "gpt-5.4")
	if got := (providers.Usage{Input: 1e6, Output: 1e6}).Priced(m.Price).Cost.Total; math.Abs(got-27.5) > 1e-9 {
		t.Errorf("a long prompt costs %v", got)
	}
	if m, _ := (Catalog{}).Model("kimi-coding", "kimi-for-coding"); m.Price != nil {
		t.Errorf("a plan's model has the price %+v", m.Price)
	}
}

func TestCostOfAMillionTokensOfEachKind(t *testing.T) {
	for _, c := range []struct {
		provider, id string
		short, long  float64 // input, output and cache reads together
	}{
		{"google-vertex", "gemini-3.5-flash", 10.65, 10.65},
		{"openrouter", "google/gemini-3.5-flash", 10.65, 10.65},
		{"google", "gemini-2.5-pro", 11.375, 17.75},
		{"google", "gemini-3-pro-preview", 14.2, 22.4},
		{"azure-openai-responses", "gpt-5", 11.375, 11.375},
		{"openai", "gpt-5.6-luna", 1.42, 2.24},
		{"xai", "grok-4.5", 8.3, 16.6},
	} {
		m, _ := Catalog{}.Model(c.provider, c.id)
		cost := func(n int) float64 {
			return providers.Usage{Input: n, Output: n, CacheRead: n}.Priced(m.Price).Cost.Total * 1e6 / float64(n)
		}
		if short, long := cost(1000), cost(150_000); math.Abs(short-c.short)+math.Abs(long-c.long) > 1e-9 {
			t.Errorf("%s/%s costs %v, and %v after a long prompt", c.provider, c.id, short, long)
		}
	}
}

func TestCatwalkIsLoadedOnlyWhenNeeded(t *testing.T) {
	defer func(was func() []catwalk.Provider) { published = was }(published)
	published = func() []catwalk.Provider {
		t.Error("it was loaded")
		return nil
	}
	c := Catalog{Listed: map[string]pifiles.Provider{"openai": {Models: []pifiles.Model{{ID: "m"}}}}}
	for provider, id := range map[string]string{"openai": "m", "anthropic": "claude-haiku-4-5", "mistral": "devstral-latest"} {
		if _, ok := c.Model(provider, id); !ok {
			t.Errorf("%s/%s is missing", provider, id)
		}
	}
}

func TestAModelWithPublishedLevelsIsSentItsEffort(t *testing.T) {
	for name, want := range map[string]bool{"xai/grok-4.5": true, "zai/glm-5.3": true, "zai-coding-cn/glm-5.2": true, "zai/glm-4.7": false} {
		provider, id, _ := strings.Cut(name, "/")
		if m, _ := (Catalog{}).Model(provider, id); m.Compat.SupportsReasoningEffort != want {
			t.Errorf("%s is sent an effort: %t", name, !want)
		}
	}
}
