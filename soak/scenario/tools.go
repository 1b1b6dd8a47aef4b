package scenario

import "bot/soak/model"

// What agents do with their tools, and what they and programs leave running.
func init() {
	does := func(turn model.Reply) trait {
		return forAgents(func(_ *generator, s *stage) { s.agent.turns = append(s.agent.turns, turn) })
	}
	traits = append(traits,
		oddTrait{25, func(g *generator, s *stage) { g.shell(s, g.errand()) }},
		oddTrait{2, func(g *generator, s *stage) { s.runs(pick(g, "before", "gate", "success"), g.errand()) }},
		oddTrait{5, does(model.Write("$TMP/notes/left", "Left behind."))},
		oddTrait{2, does(model.Use("no-such-tool", model.Args{}))},
		oddTrait{2, does(model.Reply{Say: "Cut off at the lim", Truncated: true, Deltas: 4})})

	decides := func(tool, cause string) trait {
		return forAgents(func(g *generator, s *stage) {
			s.agent.instead = new(decide(tool, model.Args{}))
			g.fails(s.place, cause)
		})
	}
	flaws = append(flaws, oddTrait{1.5, decides("refuse", "refused")}, oddTrait{0.5, decides("fault", "fault")})
}

// shell has the stage's own work run a command.
func (g *generator) shell(s *stage, command string) {
	if s.agent == nil {
		s.runs("run", command)
		return
	}
	s.agent.turns = append(s.agent.turns, model.Bash(beat(Tool, s.dir)+"; "+command))
	g.moments = append(g.moments, Tool)
}

func (g *generator) errand() string {
	const away = "sleep 90 >/dev/null 2>&1 &"
	if g.percent(8) {
		return "trap '' TERM; " + away // costs the whole grace period, so it is rare
	}
	return pick(g, ":", ":", "echo some output", `echo note >"$TMP/note"`, away, away, "setsid "+away)
}
