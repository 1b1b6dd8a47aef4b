package scenario

import (
	"fmt"

	"bot/soak/model"
	"bot/soak/rig"
)

func init() {
	shapes = append(shapes,
		shape{15, func(at place) bool { return !at.looped }, loop},
		shape{12, anywhere, choose},
		shape{18, anywhere, parallel})
}

func loop(g *generator, at place) {
	at.depth, at.root, at.looped = at.depth+1, false, true
	if g.percent(50) {
		g.Files[at.dir+"/LOOP.md"] = rig.Document("", "repeat: 2")
		g.sequence(at)
		return
	}
	g.Files[at.dir+"/LOOP.md"] = rig.Document(questionMark+"\n", "repeat: 2")
	g.sequence(at, func(g *generator, s *stage) {
		if s.agent.insists = g.percent(25); s.agent.insists {
			g.fails(at, "rejected")
		}
	})
}

func choose(g *generator, at place) {
	taken, declined := g.name(), g.name()
	g.Files[at.dir+"/CHOOSE.md"] = rig.Document(fmt.Sprintf("%s\n- `%s`\n- `%s`\n", instruction(at.dir), taken, declined))
	g.Files[at.dir+"/"+declined+".md"] = rig.Document("Never runs.\n")
	g.agents[at.dir] = &agent{turns: []model.Reply{decide("select", model.Args{"name": taken})}}
	g.branch(at.inside(taken))
}

func parallel(g *generator, at place) {
	branches := g.between(2, 3)
	g.Files[at.dir+"/PARALLEL.md"] = rig.Document("", fmt.Sprint("width: ", g.between(1, branches)))
	for range branches {
		g.branch(at.inside(g.name()))
	}
}
