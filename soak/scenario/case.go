// Package scenario draws the soak's cases from a seed: an assembly, the agents
// that a model plays in it, and the signals that its runs will get.
//
// A feature of the runtime is one file here, which adds to shapes (nodes of a
// flow), traits or flaws (of a stage), twists (of a whole case) or volleys (of
// signals and commands).
package scenario

import (
	"math/rand/v2"
	"slices"
	"time"

	"bot/soak/model"
	"bot/soak/rig"
)

// Case is one assembly and the runs made of it, all in one home.
type Case struct {
	Seed, Number uint64
	Files        rig.Files `json:"-"`
	Wire         model.Wire
	Worktrees    bool // its runs need a Checkout
	// Series run beside one another. Within one, each run resumes the one before,
	// for as long as that leaves something to do.
	Series [][]Run

	agents map[string]*agent // by stage
	final  string            // the stage that ends the flow
}

// Run is one start of the binary.
type Run struct {
	Flags  []string
	Carry  string // --carry, if it is a resume
	Flawed bool   // the assembly's flaws show; otherwise they have been mended
	Strike *Strike
	Fate   Fate
}

// Fate is how a run may end if no signal stops it.
type Fate struct {
	Doomed bool     // it cannot pass
	Causes []string // of the failures that it may end with
}

type generator struct {
	*rand.Rand
	*Case
	stages, names  int
	flawed, mended Fate
	moments        []Moment // that this assembly offers, beyond those that all do
	flags          []string
	troubled       bool // some request will be refused or dropped
	hurried        bool // some stage has a short timeout
	subflows       int
}

// A twist changes a case once its assembly is drawn, before its runs are.
type twist func(*generator)

var twists []twist

// Generate returns the same case for the same arguments.
func Generate(seed, number uint64) *Case {
	g := &generator{
		Rand: rand.New(rand.NewPCG(seed, number)),
		Case: &Case{Seed: seed, Number: number, Files: rig.Files{"ASSEMBLY.md": rig.Document("A soak.\n")}, agents: map[string]*agent{}},
	}
	g.Wire = pick(g, model.Completions, model.Anthropic)
	g.final = g.flow(place{dir: "flows/main", root: true, decisive: true})
	for _, twist := range twists {
		twist(g)
	}
	series := 1
	if g.percent(8) {
		series = g.between(2, 4)
	}
	for range series {
		g.Series = append(g.Series, g.series())
	}
	return g.Case
}

func (g *generator) series() []Run {
	length := pick(g, 1, 1, 2, 2, 3, 5)
	flawed := pick(g, 1, 1, 1, 2)
	runs := make([]Run, length)
	for i := range runs {
		runs[i] = Run{Flags: g.flags, Carry: pick(g, "all", "all", "all", "prefix"), Flawed: i < flawed, Fate: g.mended}
		if runs[i].Flawed {
			runs[i].Fate = Fate{g.flawed.Doomed, slices.Concat(g.flawed.Causes, g.mended.Causes)}
		}
		if last := i == length-1; g.percent(85) && (i == 0 || !last || g.percent(40)) {
			runs[i].Strike = g.strike()
			if g.hurried && runs[i].Strike.Moment == Backoff { // a retry that cannot fit the timeout is not waited for
				runs[i].Fate.Causes = slices.Concat(runs[i].Fate.Causes, []string{"fault"})
			}
		}
	}
	return runs
}

// fails says that a flawed run fails at a place, with cause.
func (g *generator) fails(at place, cause string) {
	g.flawed.Causes = append(g.flawed.Causes, cause)
	g.flawed.Doomed = g.flawed.Doomed || at.decisive
}

func (g *generator) percent(chance float64) bool { return g.Float64()*100 < chance }

func (g *generator) between(least, most int) int { return least + g.IntN(most-least+1) }

func (g *generator) upTo(most time.Duration) time.Duration {
	// Cubed, since most of the windows worth hitting are short.
	x := g.Float64()
	return time.Duration(x * x * x * float64(most))
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }
