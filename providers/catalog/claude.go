package catalog

import (
	"slices"
	"strings"

	"bot/providers"
)

// thinking is how a Claude model is asked to reason.
type thinking int

const (
	budgeted       thinking = iota // by a number of tokens
	adaptive                       // by effort, with max
	adaptiveXHigh                  // with xhigh too
	adaptiveAlways                 // and never off
)

// claudeFamily is models that share limits and prices.
type claudeFamily struct {
	ids            []string
	window, output int
	thinking       thinking
	// In US dollars per million tokens. Writing the cache costs 1.25 times input.
	in, out, cached float64
	longPrompt      *providers.Tier
}

var claude = []claudeFamily{
	{[]string{"claude-fable-5", "claude-mythos-5"}, 1_000_000, 128_000, adaptiveAlways, 10, 50, 1, nil},
	{[]string{"claude-fable-5-1"}, 1_000_000, 128_000, adaptiveAlways, 10, 50, 0.25, nil},
	{[]string{"claude-fable-5-2"}, 1_000_000, 128_000, adaptiveAlways, 8, 40, 0.2, nil},
	{[]string{"claude-haiku-4-5", "claude-haiku-4-5-20251001"}, 200_000, 64_000, budgeted, 1, 5, 0.1, nil},
	{[]string{"claude-haiku-5-5"}, 1_000_000, 128_000, adaptiveXHigh, 0.1, 0.5, 0.01, &providers.Tier{
		InputTokensAbove: 100_000, Rates: providers.Rates{Input: 0.5, Output: 2.5, CacheRead: 0.05, CacheWrite: 0.625},
	}},
	{[]string{"claude-opus-4-20250514", "claude-opus-4-1", "claude-opus-4-1-20250805"}, 200_000, 32_000, budgeted, 15, 75, 1.5, nil},
	{[]string{"claude-opus-4-5", "claude-opus-4-5-20251101"}, 200_000, 64_000, budgeted, 5, 25, 0.5, nil},
	{[]string{"claude-opus-4-6"}, 1_000_000, 128_000, adaptive, 5, 25, 0.5, nil},
	{[]string{"claude-opus-4-7", "claude-opus-4-8", "claude-opus-5"}, 1_000_000, 128_000, adaptiveXHigh, 5, 25, 0.5, nil},
	{[]string{"claude-opus-5-5", "claude-opus-5-6"}, 1_000_000, 128_000, adaptiveAlways, 4, 20, 0.2, nil},
	{[]string{"claude-sonnet-4-20250514", "claude-sonnet-4-5", "claude-sonnet-4-5-20250929"}, 200_000, 64_000, budgeted, 3, 15, 0.3, nil},
	{[]string{"claude-sonnet-4-6"}, 1_000_000, 128_000, adaptive, 3, 15, 0.3, nil},
	{[]string{"claude-sonnet-5"}, 1_000_000, 128_000, adaptiveXHigh, 2, 10, 0.2, nil},
	{[]string{"claude-sonnet-5-5", "claude-sonnet-5-6"}, 1_000_000, 128_000, adaptiveAlways, 2, 10, 0.1, nil},
}

func claudeIDs() (ids []string) {
	for _, family := range claude {
		ids = append(ids, family.ids...)
	}
	return ids
}

// claudeFamilyOf knows a model however a host spells it, such as
// anthropic/claude-opus-4.6 and us.anthropic.claude-opus-4-6-v1.
func claudeFamilyOf(id string) *claudeFamily {
	_, version, _ := strings.Cut(id, "claude-")
	version, _, _ = strings.Cut(strings.TrimSuffix(version, "-fast"), "-v1")
	name := "claude-" + strings.ReplaceAll(version, ".", "-")
	for i := range claude {
		if slices.Contains(claude[i].ids, name) {
			return &claude[i]
		}
	}
	return nil
}

// describeClaude fills in the facts of one of claudeIDs.
func describeClaude(m *Model) {
	f := claudeFamilyOf(m.ID)
	m.ContextWindow, m.MaxTokens, m.Images = f.window, f.output, true
	m.Price = &providers.Price{Rates: providers.Rates{Input: f.in, Output: f.out, CacheRead: f.cached, CacheWrite: f.in * 1.25}}
	if f.longPrompt != nil {
		m.Price.Tiers = []providers.Tier{*f.longPrompt}
	}
	f.setThinking(m)
}

func (f *claudeFamily) setThinking(m *Model) {
	m.Reasons = true
	if f.thinking >= adaptive {
		m.Compat.ForceAdaptiveThinking = true
		m.Levels["max"] = new("max")
	}
	if f.thinking >= adaptiveXHigh {
		m.Levels["xhigh"] = new("xhigh")
	}
	if f.thinking == adaptiveAlways {
		m.Levels["off"] = nil
	}
}
