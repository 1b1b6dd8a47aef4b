package scenario

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"bot/soak/model"
	"bot/soak/rig"
)

const (
	goodItem = "good-item-"
	badItem  = "bad-item-" // refuses, in a flawed run
	itemFlow = "subflows/item"
	// With this many at work, a signal is likely to catch one between two steps.
	crowd = 16
)

func init() {
	// One to a case, so that an item's id says which work it is.
	shapes = append(shapes, shape{45, func(at place) bool { return at.root && strings.HasPrefix(path.Base(at.dir), "10-") }, fanout})
}

// fanout writes the stage that lists the items, and the FANOUT after it.
func fanout(g *generator, at place) {
	items, bad, tolerated := g.between(2, 5), pick(g, 0, 0, 0, 1, 2), pick(g, 0, 0, 1)
	if g.percent(5) {
		items = crowd
	}
	entries := make([]string, items)
	for i := range entries {
		kind := goodItem
		if i < bad {
			kind = badItem
		}
		entries[i] = fmt.Sprintf(`{"id":"%s%d","input":{}}`, kind, i)
	}
	g.plainStage(at, func(g *generator, s *stage) {
		s.output = fmt.Sprintf(`{%q:0,"items":[%s]}`, mendMark, strings.Join(entries, ","))
		withSchema(g, s)
	})

	flow := at
	flow.dir = path.Dir(at.dir)
	g.Files[g.entry(flow, 11).dir+"/FANOUT.md"] = rig.Document("", "items: items", "subflow: "+path.Base(itemFlow), "max-items: 32",
		"width: "+strconv.Itoa(g.between(1, items)), "max-failed: "+strconv.Itoa(tolerated))
	g.flow(place{dir: itemFlow, depth: 1, decisive: true}, func(_ *generator, s *stage) {
		s.agent.item = true
		s.agent.turns = append(s.agent.turns, model.Read("$INPUT/request.json"))
	})
	if g.percent(8) {
		g.limit("--try-items", strconv.Itoa(g.between(1, items)))
	}
	g.stages = max(g.stages+items-1, stageBudget) // so the plain stage that ends the flow comes next
	if bad > tolerated {
		g.fails(at, "refused")
	} else if bad > 0 {
		g.flawed.Causes = append(g.flawed.Causes, "refused") // it may be the first of more failures
	}
}
