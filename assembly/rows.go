package assembly

import (
	"path"
	"strings"
)

// Row is what a check reports of one flow or node. Each type of row has some of
// the keys, always in this order.
type Row struct {
	Stage           string   `json:"stage"`
	Flow            string   `json:"flow,omitempty"`
	Type            string   `json:"type"`
	MaxSubflowCalls int      `json:"max_subflow_calls,omitempty"`
	MaxDepth        int      `json:"max_depth,omitempty"`
	Repeat          int      `json:"repeat,omitempty"`
	Items           string   `json:"items,omitempty"`
	Subflow         string   `json:"subflow,omitempty"`
	Width           int      `json:"width,omitempty"`
	MaxItems        int      `json:"max_items,omitempty"`
	Input           []string `json:"input,omitempty"`
	PossibleInputs  []string `json:"possible_inputs,omitempty"`
	Output          string   `json:"output,omitempty"`
	PossibleOutputs []string `json:"possible_outputs,omitempty"`
	Files           []string `json:"files,omitempty"`
	Scope           *Scope   `json:"scope,omitempty"`
	Skills          []string `json:"skills,omitempty"`
	Tools           []string `json:"tools,omitempty"`
	MCP             []string `json:"mcp,omitempty"`
	Workdir         string   `json:"workdir,omitempty"`
	Options         Options  `json:"options,omitzero"`

	Owner *Flow `json:"-"`
	Node  Node  `json:"-"` // nil on the row that heads a flow
}

// Scope is what the assembly agent may call.
type Scope struct {
	Flows    []string `json:"flows"`
	Subflows []string `json:"subflows"`
}

// Rows predicts what each reachable node receives, hands on and runs under.
func (p *Plan) Rows() []Row {
	var rows []Row
	for _, flow := range p.Runnable() {
		if flow.Name != "" {
			rows = append(rows, Row{
				Stage: flow.Document, Flow: flow.Dir, Type: typeOf(flow.Document),
				MaxSubflowCalls: MaxChain, MaxDepth: flow.MaxDepth, Owner: flow,
			})
		}
		p.trace(flow, func(node Node, in arrival) { rows = append(rows, p.row(flow, node, in)) })
	}
	return rows
}

// typeOf gives the type that a sentinel names.
func typeOf(sentinel string) string { return stemOf(path.Base(sentinel)) }

func (p *Plan) row(flow *Flow, node Node, in arrival) Row {
	step, root := node.Info(), flow == p.Entry
	row := Row{Stage: step.ID, Flow: flow.Dir, Type: typeOf(step.Document), Owner: flow, Node: node}
	switch node := node.(type) {
	case *Loop:
		row.Repeat, row.Options = node.Repeat, node.Options(root)
	case *Parallel:
		row.Width, row.Options = node.Width, node.Options(root)
	case *Choose:
		row.Options, row.MCP = node.Options(root), node.MCP
	case *Fanout:
		row.Items, row.Subflow, row.Width, row.MaxItems = node.Items, node.SubflowName, node.Width, node.MaxItems
		outputs := node.outputs(flow)
		row.Input, row.Output, row.PossibleOutputs = in.usual(), outputs[0], arrival{outputs}.possible()
	case *Stage:
		row.Input, row.PossibleInputs, row.Output = in.usual(), in.possible(), node.Name+node.Ext
		row.Files, row.Workdir, row.Options = node.files(), node.Workdir, node.Options(root)
		row.Tools, row.MCP = node.Tools, node.MCP
		if flow.Name == "" {
			row.Scope = &Scope{node.subflows.names(), node.subflows.outer.names()}
			break
		}
		row.Type = typeOf(stageFile)
		for _, skill := range node.Skills {
			row.Skills = append(row.Skills, skill.Name)
		}
	}
	return row
}

// files names the stage's own files, relative to the folder of its document.
func (s *Stage) files() []string {
	paths := []string{s.Document}
	if s.Run != nil {
		paths = append(paths, s.Run.Path)
	}
	if s.SchemaPath != "" {
		paths = append(paths, s.SchemaPath)
	}
	for _, gate := range s.Gates {
		paths = append(paths, gate.Path)
	}
	for _, hook := range []*Executable{s.Before, s.Failure, s.Success} {
		if hook != nil {
			paths = append(paths, hook.Path)
		}
	}
	dir, _ := path.Split(s.Document)
	for i := range paths {
		paths[i] = strings.TrimPrefix(paths[i], dir)
	}
	return paths
}
