package catalog

import "charm.land/catwalk/pkg/catwalk"

// mistralModels makes up for catwalk, which lacks this provider. Prices are in
// US dollars per million tokens, and reading the cache costs a tenth of input.
func mistralModels() []catwalk.Model {
	model := func(id string, window, output int64, in, out float64, images bool, efforts ...string) catwalk.Model {
		return catwalk.Model{
			ID: id, ContextWindow: window, DefaultMaxTokens: output, SupportsImages: images,
			CostPer1MIn: in, CostPer1MOut: out, CostPer1MInCached: in / 10, CanReason: efforts != nil, ReasoningLevels: efforts,
		}
	}
	return []catwalk.Model{
		model("codestral-latest", 256_000, 4096, 0.3, 0.9, false),
		model("devstral-latest", 262_144, 65_536, 0.4, 2, false),
		model("magistral-medium-latest", 128_000, 16_384, 2, 5, false, "high"),
		model("ministral-3b-latest", 128_000, 32_768, 0.04, 0.04, false),
		model("ministral-8b-latest", 128_000, 32_768, 0.1, 0.1, false),
		model("mistral-large-latest", 262_144, 65_536, 0.5, 1.5, true),
		model("mistral-medium-latest", 262_144, 65_536, 1.5, 7.5, true, "high"),
		model("mistral-small-latest", 256_000, 65_536, 0.15, 0.6, true, "high"),
	}
}
