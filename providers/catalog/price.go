package catalog

import (
	"strings"

	"charm.land/catwalk/pkg/catwalk"

	"bot/providers"
)

func price(provider string, from *catwalk.Model) *providers.Price {
	in, out := from.CostPer1MIn, from.CostPer1MOut
	if in < 0 || in == 0 && out == 0 && !strings.Contains(from.ID, "free") {
		return nil // a plan's, or a router's choice
	}
	rates, ok := corrected(provider, from.ID)
	if !ok {
		rates = listedRates(from)
	}
	return &providers.Price{Rates: rates, Tiers: longPrompt(from, rates)}
}

// listedRates tells the two cached prices apart by size, because catwalk has them
// in either order, and at times the output price for one. One that is not known
// is taken to be the input price.
func listedRates(from *catwalk.Model) providers.Rates {
	in, out := from.CostPer1MIn, from.CostPer1MOut
	rates := providers.Rates{Input: in, Output: out, CacheRead: in, CacheWrite: in}
	for _, cached := range []float64{from.CostPer1MInCached, from.CostPer1MOutCached} {
		switch {
		case cached > 0 && cached < rates.CacheRead:
			rates.CacheRead = cached
		case cached > in && cached != out:
			rates.CacheWrite = cached
		}
	}
	if rates.CacheRead < in && hasPrefix(bareName(from.ID), "gemini-2.5", "gemini-3") {
		rates.CacheRead = in / 10 // size cannot tell it from their other cache price, which may be lower
	}
	return rates
}

// corrected has the rates for which both Pi 0.85.1 and genai-prices 0.1.8 say
// that catwalk is wrong.
func corrected(provider, id string) (providers.Rates, bool) {
	rates := func(in, out, write float64) (providers.Rates, bool) {
		return providers.Rates{Input: in, Output: out, CacheRead: in / 10, CacheWrite: write}, true
	}
	switch provider + "/" + id {
	case "openai/gpt-5.6-luna":
		return rates(0.2, 1.2, 0.25)
	case "openai/gpt-5.6-terra":
		return rates(2, 12, 2.5)
	case "openai/gpt-5.6-sol":
		return rates(4, 20, 5)
	case "azure-openai-responses/gpt-5":
		return rates(1.25, 10, 1.25)
	case "amazon-bedrock/us.anthropic.claude-sonnet-5", "amazon-bedrock/eu.anthropic.claude-sonnet-5":
		return rates(2.2, 11, 2.75) // Pi has 2 and 10 for the US profile
	}
	return providers.Rates{}, false
}

// longPrompt is what a model costs past a size, which catwalk leaves out. The
// sizes and factors are those of genai-prices 0.1.8.
func longPrompt(from *catwalk.Model, usual providers.Rates) []providers.Tier {
	tier := func(above, output float64) []providers.Tier {
		return []providers.Tier{{InputTokensAbove: above, Rates: providers.Rates{
			Input: 2 * usual.Input, Output: output * usual.Output, CacheRead: 2 * usual.CacheRead, CacheWrite: 2 * usual.CacheWrite,
		}}}
	}
	switch name := bareName(from.ID); {
	case strings.HasPrefix(name, "gpt-5.") && from.ContextWindow >= 1_000_000:
		return tier(272_000, 1.5)
	case strings.HasPrefix(name, "gemini-") && strings.Contains(name, "-pro"):
		return tier(200_000, 1.5)
	case strings.HasPrefix(name, "grok-4.") && from.ContextWindow > 200_000:
		return tier(199_999, 2)
	}
	return nil
}
