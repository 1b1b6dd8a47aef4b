package scenario

import (
	"fmt"

	"bot/soak/rig"
)

// Small cases make for many runs, and it is the number of signals that finds races.
const stageBudget = 5

// place is where a node goes.
type place struct {
	dir      string
	depth    int
	root     bool // directly in the entry flow
	looped   bool
	decisive bool // it is sure to run, and its failure fails the run
}

func (p place) inside(name string) place {
	p.dir, p.depth, p.root = p.dir+"/"+name, p.depth+1, false
	return p
}

// A shape is a kind of node other than a plain stage.
type shape struct {
	chance float64 // in percent, wherever it fits
	fits   func(place) bool
	build  func(*generator, place)
}

var shapes []shape

func anywhere(place) bool { return true }

// flow writes a flow and returns its last stage.
func (g *generator) flow(at place, first ...trait) string {
	g.Files[at.dir+"/FLOW.md"] = rig.Document("", "description: A generated flow", "tmp: "+pick(g, "stage", "stage", "flow"))
	if len(first) > 0 {
		opening := g.entry(at, 1)
		g.agentStage(opening, first...)
		if g.percent(70) {
			return opening.dir
		}
	}
	return g.sequence(at)
}

// sequence writes some nodes and the plain stage that has to end them, which it returns.
func (g *generator) sequence(at place, last ...trait) string {
	number := 10
	for ; g.stages < stageBudget && g.percent(55/float64(1+2*at.depth)); number += 10 {
		g.node(g.entry(at, number))
	}
	end := g.entry(at, number)
	if len(last) > 0 {
		g.agentStage(end, last...)
	} else {
		g.plainStage(end)
	}
	return end.dir
}

// entry is a numbered place in a sequence.
func (g *generator) entry(sequence place, number int) place {
	sequence.dir += fmt.Sprintf("/%02d-%s", number, g.name())
	return sequence
}

// name is one that nothing else in the assembly has.
func (g *generator) name() string {
	g.names++
	return fmt.Sprint("n", g.names)
}

func (g *generator) node(at place) {
	for _, i := range g.Perm(len(shapes)) {
		if shape := shapes[i]; shape.fits(at) && g.percent(shape.chance/float64(1+at.depth)) {
			shape.build(g, at)
			return
		}
	}
	g.plainStage(at)
}

// branch is a branch of a PARALLEL or an alternative of a CHOOSE.
func (g *generator) branch(at place) {
	if g.percent(75) {
		g.plainStage(at)
	} else {
		g.sequence(at)
	}
}
