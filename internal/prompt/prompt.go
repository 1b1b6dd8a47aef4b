package prompt

import (
	"path"
	"slices"
	"strings"
)

// Stage is what an agent is told about its work.
type Stage struct {
	Purpose     string // the body of ASSEMBLY.md
	Workspace   Workspace
	Procedure   string // the body of FLOW.md
	Place       Place  // shown only with a procedure, to which it refers
	Instruction string

	Chooser      bool // it selects among Alternatives and has no $OUTPUT
	Alternatives []string

	OutputExt    string // ".txt", ".json" or ".md"
	Schema       string // its source
	HasChecklist bool

	OnlyTools []string // set when the author narrowed the file and command tools

	Slots            []Named // those the assembly declares
	Skills, Subflows []Named
}

// RunsCommands reports whether the agent has a shell.
func (s *Stage) RunsCommands() bool {
	return s.OnlyTools == nil || slices.Contains(s.OnlyTools, "bash")
}

// Place is where a stage stands in its flow.
type Place struct {
	Kind, Name  string // the enclosing container, if any: LOOP, CHOOSE or PARALLEL
	Branch      string // or alternative
	Step, Steps int    // in the root sequence, from 1
}

// Named is something announced by its name and one line.
type Named struct{ Name, Description string }

// Workspace is what $PWD carries.
type Workspace struct {
	Mode           string // local-context: ignore, announce or use
	Document, Body string
	Skills         []Named // shown under announce; under use they join the stage's
}

// Inputs are the files in $INPUT.
type Inputs struct {
	Names        []string // in name order
	PriorFailure string   // the one of them that holds a resumed run's evidence
}

// System returns the system prompt, which holds the instruction. It depends on
// no input, so sibling items can share it, and a provider's cache too.
func System(stage Stage) string {
	stage.Purpose, stage.Procedure = section(stage.Purpose), section(stage.Procedure)
	stage.Instruction, stage.Workspace.Body = section(stage.Instruction), section(stage.Workspace.Body)
	stage.Place.Kind = strings.ToUpper(stage.Place.Kind)
	return render(systemTemplate(), &stage)
}

// Past maxListed input files, a prompt names only the first few.
const (
	maxListed = 256
	fewListed = 20
)

type listing struct {
	Inputs
	Count   int
	Pattern string   // set when Names holds only the first
	Others  []string // the first that do not fit the pattern
}

// FirstTurn returns the message that starts the session.
func FirstTurn(inputs Inputs) string {
	l := listing{Inputs: inputs, Count: len(inputs.Names)}
	if l.Count > maxListed {
		l.summarize()
	}
	return render(firstTurnTemplate(), &l)
}

// summarize sets apart the names that are no item's, such as _failed.json.
func (l *listing) summarize() {
	ext := path.Ext(l.Names[l.Count/2])
	fits := func(name string) bool { return path.Ext(name) == ext && !strings.HasPrefix(name, "_") }
	for _, name := range l.Names {
		if !fits(name) && len(l.Others) < fewListed {
			l.Others = append(l.Others, name)
		}
	}
	l.Pattern = "<name>" + ext
	l.Names = slices.DeleteFunc(slices.Clone(l.Names[:fewListed]), func(name string) bool { return !fits(name) })
}
