package scenario

import (
	"fmt"
	"time"

	"bot/soak/model"
)

// Timeouts of one second, the least there is, against work that takes about as long.
func init() {
	flaws = append(flaws,
		oddTrait{0.6, hurried(forAgents(func(g *generator, s *stage) {
			s.agent.instead = &model.Reply{Say: "Just in time.", DelayMS: int(g.nearlyASecond().Milliseconds())}
		}))},
		oddTrait{0.6, hurried(func(g *generator, s *stage) {
			slow := unlessMended(fmt.Sprintf("%s; sleep %.3f", beat(Deadline, s.dir), g.nearlyASecond().Seconds()))
			if where := pick(g, "", "before", "gate", "success"); where != "" {
				s.runs(where, slow)
			} else {
				g.shell(s, slow)
			}
		})},
		oddTrait{0.2, hurried(forAgents(func(g *generator, s *stage) {
			s.agent.instead = new(failure(model.Failure{Hang: true}))
			g.fails(s.place, "timeout")
		}))})
	twists = append(twists, func(g *generator) {
		if g.hurried && g.troubled { // a stage waits for a provider no longer than its timeout
			g.flawed.Causes = append(g.flawed.Causes, "fault")
		}
	})
}

func hurried(apply trait) trait {
	return func(g *generator, s *stage) {
		s.keys = append(s.keys, "timeout: 1")
		g.hurried, g.moments = true, append(g.moments, Deadline, Deadline, Deadline) // weighted, as such cases are few
		g.mended.Causes = append(g.mended.Causes, "timeout")                         // a busy machine can miss it with no flaw
		apply(g, s)
	}
}

func (g *generator) nearlyASecond() time.Duration { return time.Second - g.upTo(60*time.Millisecond) }
