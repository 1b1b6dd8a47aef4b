package scenario

import (
	"fmt"
	"time"

	"bot/soak/model"
)

// Budgets that run out part of the way, so that it takes several resumes to finish.
func init() {
	twists = append(twists, func(g *generator) {
		if !g.percent(10) {
			return
		}
		turns := g.between(1, 3*g.stages)
		switch g.IntN(4) {
		case 0:
			g.limit("--max-tokens", fmt.Sprint(turns*(model.InputTokens+model.OutputTokens)))
		case 1:
			g.limit(pick(g, "--max-cost", "--max-daily-cost"), fmt.Sprintf("%.4f", float64(turns)*0.0002))
		case 2:
			g.limit("--deadline", (10*time.Millisecond + g.upTo(200*time.Millisecond)).String())
		default:
			g.flags = append(g.flags, "--max-gates", "1")
		}
	})
}

// limit gives every run a flag that may stop it short.
func (g *generator) limit(flag, value string) {
	g.flags = append(g.flags, flag, value)
	g.mended.Causes = append(g.mended.Causes, "exhausted")
}
