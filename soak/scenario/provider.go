package scenario

import (
	"net/http"
	"strconv"

	"bot/soak/model"
)

// A provider that misbehaves. What is retried costs up to a second of waiting,
// so it is rare here; strikes aimed at a backoff meet many more.
func init() {
	flaws = append(flaws,
		oddTrait{1.5, forAgents(func(g *generator, s *stage) {
			limited := model.Failure{Status: http.StatusTooManyRequests, RetryAfter: pick(g, "", "junk", "0", "1", "+1s")}
			s.agent.trouble = new(pick(g, limited, limited, model.Failure{Status: pick(g, 500, 503, 529)}, model.Failure{Cut: true}))
			g.troubled = true
		})},
		oddTrait{1, forAgents(func(g *generator, s *stage) {
			s.agent.instead = new(failure(pick(g,
				model.Failure{Quota: true}, model.Failure{Status: http.StatusUnauthorized}, model.Failure{Status: http.StatusBadRequest},
				model.Failure{Status: http.StatusTooManyRequests, RetryAfter: "86400"})))
			g.fails(s.place, "fault")
		})})
	twists = append(twists, func(g *generator) {
		if g.percent(10) {
			g.flags = append(g.flags, "--max-requests", strconv.Itoa(g.between(1, 2)))
		}
	})
}
