package providers

// Usage counts one turn's tokens. Input excludes what a cache read or wrote.
type Usage struct {
	Input       int  `json:"input"`
	Output      int  `json:"output"`
	CacheRead   int  `json:"cacheRead"`
	CacheWrite  int  `json:"cacheWrite"`
	TotalTokens int  `json:"totalTokens"`
	Cost        Cost `json:"cost"`
	Estimated   bool `json:"estimated,omitempty"` // the host counted nothing
}

// Cost is in US dollars.
type Cost struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
	Total      float64 `json:"total"`
}

// Rates are in US dollars per million tokens.
type Rates struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// Price is what a model charges.
type Price struct {
	Rates
	Tiers []Tier `json:"tiers,omitempty"`
}

// Tier reprices a whole request whose prompt is longer than a threshold.
type Tier struct {
	Rates
	InputTokensAbove float64 `json:"inputTokensAbove"`
}

// Priced returns u with its total and cost worked out from its four counts.
// A nil price costs nothing.
func (u Usage) Priced(p *Price) Usage {
	prompt := u.Input + u.CacheRead + u.CacheWrite
	u.TotalTokens = prompt + u.Output
	if p == nil {
		return u
	}
	rates, threshold := p.Rates, -1.0
	for _, tier := range p.Tiers {
		if float64(prompt) > tier.InputTokensAbove && tier.InputTokensAbove > threshold {
			rates, threshold = tier.Rates, tier.InputTokensAbove
		}
	}
	const million = 1e6
	u.Cost = Cost{
		Input:      float64(u.Input) * rates.Input / million,
		Output:     float64(u.Output) * rates.Output / million,
		CacheRead:  float64(u.CacheRead) * rates.CacheRead / million,
		CacheWrite: float64(u.CacheWrite) * rates.CacheWrite / million,
	}
	u.Cost.Total = u.Cost.Input + u.Cost.Output + u.Cost.CacheRead + u.Cost.CacheWrite
	return u
}
