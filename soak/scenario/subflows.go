package scenario

import (
	"slices"

	"bot/soak/model"
)

func init() { traits = append(traits, oddTrait{7, forAgents(callsSubflow)}) }

func callsSubflow(g *generator, s *stage) {
	if g.subflows++; g.subflows > 2 {
		return
	}
	// A child's failure is only an answer, so nothing in it is decisive.
	name := "helper" + g.name()
	g.flow(place{dir: "subflows/" + name, depth: s.depth + 1})
	calls := slices.Repeat([]model.Args{{"flow": name, "input": "Help."}}, g.between(1, 2))
	s.agent.turns = append(s.agent.turns, model.Use("subflow", model.Args{"calls": calls}))
}
