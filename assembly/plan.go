// Package assembly turns an assembly's folder into an immutable typed plan, or
// into every reason why it cannot run. Paths in a plan are relative to the
// assembly's root, with forward slashes, unless they say otherwise.
package assembly

import (
	"io/fs"
	"iter"

	"bot/internal/schema"
)

// Invocation is what a caller asks to run or check.
type Invocation struct {
	Target    string // as typed: an assembly, with or without a flow
	Home      string // the home's directory
	CallerDir string // absolute; relative paths start here
	In        string // --in as typed, or ""
	Flags     []Flag // the ladder's options, declared slots and unknown flags
	TaskFile  string // as typed, without the @
	Environ   []string
	Portable  bool // refuse what the public format lacks
	Share     Share
	Scripted  bool // no agent needs an intelligence row
}

// Flag is a long option, named without its dashes.
type Flag struct{ Name, Value string }

// Plan is an assembly that can run as invoked.
type Plan struct {
	Name        string // its name in the home, or its absolute path
	Dir         string // absolute: its folder, or its bundle
	Hash        string
	Files       []File // in bytewise path order
	Purpose     string
	Config      *Config // the home's
	TmpMaxBytes int64
	Slots       []Slot // in name order
	Workdir     string // the absolute root workspace
	// Entry is the named flow. When none is named it has no name and one
	// stage, the assembly agent, whose only instruction is Purpose.
	Entry *Flow
	Flows []*Flow // the named flow, then by path every other that it can reach
	Task  *Task   // nil without a task file

	here   map[*Flow]bool // the flows of its Share; nil is all
	packed bool
}

// File is a visible file of the assembly.
type File struct {
	Path       string
	SHA256     string
	Size       int64
	Executable bool

	perm fs.FileMode
}

// Slot is a declared slot and the absolute path supplied for it.
type Slot struct{ Name, Env, Description, Path string }

// Task is the request that a task file holds.
type Task struct {
	Body []byte
	Ext  string // with its dot
}

// Flow is a flow or a subflow.
type Flow struct {
	Name, Dir, Document    string
	Description, Procedure string
	SharedTmp              bool
	MaxDepth               int // 0 unless it is a DESCEND
	Steps                  Sequence

	depths []Depth // where a run first meets it, then each self-call from there
}

// Node is a *Stage, *Loop, *Choose, *Parallel or *Fanout.
type Node interface{ Info() Step }

// Sequence is nodes that run one after another.
type Sequence []Node

// Step identifies a node.
type Step struct {
	ID       string // its identity in the record
	Name     string // without number or .md
	Document string
}

// Info makes every type that embeds a Step a Node.
func (s Step) Info() Step { return s }

// Agent is what a stage and a chooser have in common.
type Agent struct {
	Step
	ladder
	Instruction string
	Workdir     string  // as authored, relative to Plan.Workdir; "" inherits
	Skills      []Skill // flattened, in name order
	Place       Place
	Tools       []string // which of read, write, edit and bash it keeps; nil is all
	MCP         []string // its servers, in name order

	skills   *skillScope
	subflows *flowScope
}

// Place is where an agent stands in its flow.
type Place struct {
	Kind        string // of the innermost container around it: LOOP, CHOOSE, PARALLEL or ""
	Name        string // of that container
	Branch      string // its branch or alternative there
	Step, Steps int    // "Step N of M" in the flow's root sequence; 0 for the assembly agent
}

// Skill is a skill that an agent can see.
type Skill struct {
	Name, Description, Dir string
	Source                 string // assembly-root, flow-local, container-local or stage-local
	Files                  []File // a part of Plan.Files
}

// Stage does one piece of work, by an agent or, if it has Run, by a program.
type Stage struct {
	Agent
	Ext                           string // of its output, with the dot
	Checklist                     []string
	Schema                        *schema.Schema
	SchemaPath                    string
	Gates                         []Executable // in the order they run
	Run, Before, Success, Failure *Executable
}

// Executable is a gate, a hook or a stage's program.
type Executable struct{ Path, SHA256 string }

// Loop repeats its body.
type Loop struct {
	Step
	ladder
	Repeat   int
	Question string
	Body     Sequence
}

// Choose has an agent pick one alternative.
type Choose struct {
	Agent
	Alternatives []Branch // in name order
}

// Parallel runs all its branches.
type Parallel struct {
	Step
	ladder
	Width    int
	Branches []Branch // in name order
}

// Branch is a branch or an alternative. A lone stage or container is a
// sequence of one.
type Branch struct {
	Name  string
	Steps Sequence

	path string
}

// Fanout runs a subflow for each item in a list.
type Fanout struct {
	Step
	Items                                string
	SubflowName                          string
	Width, MaxItems, MinItems, MaxFailed int
	Extended                             bool // it goes beyond the public format

	subflows *flowScope
}

// Nodes yields every node in the sequence, depth first, each container before
// its contents.
func (s Sequence) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) { s.walk(yield) }
}

func (s Sequence) walk(yield func(Node) bool) bool {
	for _, node := range s {
		if !yield(node) {
			return false
		}
		for _, branch := range BranchesOf(node) {
			if !branch.Steps.walk(yield) {
				return false
			}
		}
	}
	return true
}

// BranchesOf gives the sequences inside a node; a loop has one.
func BranchesOf(node Node) []Branch {
	switch node := node.(type) {
	case *Loop:
		return []Branch{{Name: node.Name, Steps: node.Body}}
	case *Choose:
		return node.Alternatives
	case *Parallel:
		return node.Branches
	}
	return nil
}

// agentOf gives the agent that a node itself runs, or nil.
func agentOf(node Node) *Agent {
	switch node := node.(type) {
	case *Choose:
		return &node.Agent
	case *Stage:
		if node.Run == nil {
			return &node.Agent
		}
	}
	return nil
}

// Agents yields every agent that can run, once for each set of options it can
// run under.
func (p *Plan) Agents() iter.Seq2[*Agent, Options] {
	return func(yield func(*Agent, Options) bool) {
		for _, flow := range p.Runnable() {
			root := flow == p.Entry
			recurs := root && len(flow.depths) > 1
			for node := range flow.Steps.Nodes() {
				agent := agentOf(node)
				if agent == nil || !p.runsHere(flow) {
					continue
				}
				options := agent.Options(root)
				if !yield(agent, options) {
					return
				}
				if recurs && agent.Options(false) != options && !yield(agent, agent.Options(false)) {
					return
				}
			}
		}
	}
}

// Runnable is Flows, after the assembly agent's flow if that is the entry.
func (p *Plan) Runnable() []*Flow {
	if p.Entry.Name != "" {
		return p.Flows
	}
	return append([]*Flow{p.Entry}, p.Flows...)
}
