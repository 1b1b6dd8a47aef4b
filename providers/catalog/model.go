package catalog

import (
	"encoding/json"
	"maps"
	"net/textproto"
	"slices"

	"bot/providers"
	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

// Model is a model with every layer of its definition merged.
type Model struct {
	providers.Info
	BaseURL  string
	Headers  map[string]pifiles.Value
	Compat   wire.Compat
	Sampling map[string]json.RawMessage
	Listed   bool // defined in models.json
	Reasons  bool
	Levels   map[string]*string // the host's word for a level; nil if unsupported
}

// apply lays what an entry sets over the model. Its raw parts were validated
// when models.json was read.
func (m *Model) apply(entry pifiles.Model) {
	for name, value := range entry.Headers {
		m.Headers[textproto.CanonicalMIMEHeaderKey(name)] = value
	}
	maps.Copy(m.Levels, entry.ThinkingLevelMap)
	maps.Copy(m.Sampling, entry.SamplingParams)
	replace(&m.Reasons, entry.Reasoning)
	if entry.ContextWindow != nil {
		m.ContextWindow = int(*entry.ContextWindow)
	}
	if entry.MaxTokens != nil {
		m.MaxTokens = int(*entry.MaxTokens)
	}
	if entry.Input != nil {
		m.Images = slices.Contains(entry.Input, "image")
	}
	if entry.Compat != nil {
		_ = json.Unmarshal(entry.Compat, &m.Compat)
	}
	if entry.Cost != nil {
		m.Price = repriced(m.Price, entry.Cost)
	}
}

// repriced lays a cost over a price, which may be unknown. A rate that neither
// gives is never taken as free, or a budget would not hold.
func repriced(old *providers.Price, cost json.RawMessage) *providers.Price {
	const absent = -1
	price := providers.Price{Rates: providers.Rates{Input: absent, Output: absent, CacheRead: absent, CacheWrite: absent}}
	replace(&price, old)
	_ = json.Unmarshal(cost, &price.Rates)
	if price.Input == absent || price.Output == absent {
		return nil
	}
	for _, cached := range []*float64{&price.CacheRead, &price.CacheWrite} {
		if *cached == absent {
			*cached = price.Input
		}
	}
	var given struct{ Tiers []json.RawMessage }
	if _ = json.Unmarshal(cost, &given); given.Tiers != nil {
		price.Tiers = make([]providers.Tier, len(given.Tiers))
	}
	for i, tier := range given.Tiers {
		price.Tiers[i].Rates = price.Rates
		_ = json.Unmarshal(tier, &price.Tiers[i])
	}
	return &price
}

func replace[T any](field, with *T) {
	if with != nil {
		*field = *with
	}
}

// Levels are the reasoning levels, lowest first.
var Levels = []string{wire.Off, "minimal", "low", "medium", "high", "xhigh", "max"}

// Supported lists the levels that the model takes as they are.
func (m *Model) Supported() []string {
	return slices.DeleteFunc(slices.Clone(Levels), func(level string) bool { return m.Reasoning(level).Level != level })
}

// Reasoning returns the supported level nearest to one of Levels: the next
// higher, or failing that the next lower.
func (m *Model) Reasoning(level string) wire.Reasoning {
	if !m.Reasons {
		return wire.Reasoning{}
	}
	at := slices.Index(Levels, level)
	lower := slices.Clone(Levels[:at])
	slices.Reverse(lower)
	for _, candidate := range slices.Concat(Levels[at:], lower) {
		name, listed := m.Levels[candidate]
		if name != nil {
			return wire.Reasoning{Level: candidate, Name: *name}
		}
		if !listed && candidate != "xhigh" && candidate != "max" {
			return wire.Reasoning{Level: candidate}
		}
	}
	return wire.Reasoning{}
}
