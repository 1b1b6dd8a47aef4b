package scenario

import (
	"fmt"

	"bot/soak/model"
	"bot/soak/rig"
)

// stage is a stage being drawn.
type stage struct {
	place
	keys    []string
	agent   *agent              // nil in a `run` stage
	scripts map[string][]string // the commands of each executable, after its beat
	output  string
}

// A trait is something that a stage may have or do.
type trait func(*generator, *stage)

type oddTrait struct {
	chance float64 // in percent
	apply  trait
}

var (
	// traits leave a stage able to pass, and combine freely.
	traits []oddTrait
	// flaws show only in a flawed run. A stage has at most one.
	flaws []oddTrait
)

// forAgents makes a trait that a `run` stage goes without.
func forAgents(apply trait) trait {
	return func(g *generator, s *stage) {
		if s.agent != nil {
			apply(g, s)
		}
	}
}

// unlessMended is a command that only a flawed run executes.
func unlessMended(command string) string {
	return fmt.Sprintf(`[ -n "$%s" ] || { %s; }`, mendedVariable, command)
}

// runs gives the stage an executable, or adds commands to one that it has.
func (s *stage) runs(executable string, commands ...string) {
	s.scripts[executable] = append(s.scripts[executable], commands...)
}

func (g *generator) plainStage(at place, given ...trait) {
	if g.percent(15) {
		g.stage(at, nil, given)
	} else {
		g.agentStage(at, given...)
	}
}

func (g *generator) agentStage(at place, given ...trait) { g.stage(at, &agent{}, given) }

func (g *generator) stage(at place, a *agent, given []trait) {
	g.stages++
	s := &stage{place: at, agent: a, scripts: map[string][]string{}, output: fmt.Sprintf(`{%q:%d}`, mendMark, g.Uint32())}
	for _, apply := range given {
		apply(g, s)
	}
	for _, t := range traits {
		if g.percent(t.chance) {
			t.apply(g, s)
		}
	}
	for _, flaw := range flaws {
		if g.percent(flaw.chance) {
			flaw.apply(g, s)
			break
		}
	}
	if a == nil {
		s.runs("run", fmt.Sprintf(`printf %%s '%s' >"$OUTPUT"`, s.output), beat(Sealing, s.dir))
	} else {
		a.output = s.output
		if !a.hasty {
			a.turns = append(a.turns, model.Write("$OUTPUT", s.output))
		}
		g.agents[at.dir] = a
	}
	g.write(s)
}

func (g *generator) write(s *stage) {
	g.Files[s.dir+"/STAGE.md"] = rig.Document(instruction(s.dir), s.keys...)
	for _, executable := range []struct {
		name   string
		moment Moment
	}{{"before", Hook}, {"run", Program}, {"gate", Gate}, {"success", Hook}, {"failure", Hook}} {
		if commands, has := s.scripts[executable.name]; has {
			g.Files[s.dir+"/"+executable.name] = rig.Shell(append([]string{beat(executable.moment, s.dir)}, commands...)...)
			g.moments = append(g.moments, executable.moment)
		}
	}
}
