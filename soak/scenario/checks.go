package scenario

import (
	"fmt"

	"bot/soak/model"
)

// Gates, hooks and schemas, and the ways in which they end a stage.
func init() {
	has := func(executable string) trait { return func(_ *generator, s *stage) { s.runs(executable) } }
	traits = append(traits,
		oddTrait{20, gated}, oddTrait{12, withSchema},
		oddTrait{8, has("before")}, oddTrait{8, has("success")}, oddTrait{20, has("failure")})

	ends := func(executable, command, cause string) trait {
		return func(g *generator, s *stage) {
			s.runs(executable, unlessMended(command))
			g.fails(s.place, cause)
		}
	}
	flaws = append(flaws,
		oddTrait{1, ends("gate", "echo waiting; exit 75", "blocked")},
		oddTrait{0.5, ends("gate", "exit 127", "fault")},
		oddTrait{1, forAgents(ends("gate", "echo never; exit 1", "exhausted"))},
		oddTrait{1, ends("before", "exit 3", "rejected")},
		oddTrait{1, ends("success", "exit 3", "rejected")},
		oddTrait{0.5, ends("success", `echo drift >>"$OUTPUT"`, "fault")})
}

func gated(g *generator, s *stage) {
	s.runs("gate", fmt.Sprintf(`read -r output <"$1"; [ "$output" != %s ] || { echo %s; exit 1; }`, wrongOutput, mendMark))
	g.maybeHasty(s)
}

func withSchema(g *generator, s *stage) {
	g.Files[s.dir+"/schema.json"] = fmt.Sprintf(`{"type":"object","required":[%q]}`, mendMark)
	g.maybeHasty(s)
}

const wrongOutput = "{}"

func (g *generator) maybeHasty(s *stage) {
	if s.agent != nil && !s.agent.hasty && g.percent(30) {
		s.agent.hasty = true
		s.agent.turns = append(s.agent.turns, model.Write("$OUTPUT", wrongOutput))
	}
}
