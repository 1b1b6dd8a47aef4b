package assembly

import (
	"strings"

	"bot/internal/document"
)

const maxSelfDepth = MaxChain + 1

// surroundings is what a node inherits from the folders around it.
type surroundings struct {
	flow     *Flow
	options  Options
	mcp      []string
	skills   *skillScope
	subflows *flowScope
	place    Place
	inLoop   bool
	fansOut  bool // a FANOUT may stand here
}

func (s surroundings) step(e entry, name, file string) Step {
	id := e.path[len(s.flow.Dir)+1:]
	if !e.isDir() {
		id = strings.TrimSuffix(id, ".md")
	}
	return Step{ID: id, Name: name, Document: file}
}

// agent makes an agent whose own rung has been read into s.options.
func (r *reader) agent(step Step, s surroundings) Agent {
	return Agent{Step: step, ladder: r.ladder(s), Place: s.place, MCP: s.mcp, skills: s.skills, subflows: s.subflows}
}

func (r *reader) ladder(s surroundings) ladder { return ladder{authored: s.options, caller: r.caller} }

// flows reads flows' folders. Each sees the assembly's root and itself, not the
// folders in between. One that is refused keeps its name, so that what names it
// is not refused as well.
func (r *reader) flows(folders []entry, fansOut bool) map[string]*Flow {
	if len(folders) == 0 {
		return nil
	}
	flows := make(map[string]*Flow, len(folders))
	for _, e := range folders {
		s := r.root
		s.flow, s.fansOut = &Flow{Name: e.name, Dir: e.path}, fansOut
		flows[e.name] = s.flow
		r.flow(s)
	}
	return flows
}

// subflows reads the subflows/ of a folder into a narrower scope.
func (r *reader) subflows(dir *folder, owner *Flow, outer *flowScope) *flowScope {
	flows := r.flows(r.collection(dir, "subflows", "subflow"), false)
	if flows == nil && outer.owner == owner {
		return outer
	}
	return &flowScope{owner, flows, outer}
}

func (r *reader) flow(s surroundings) {
	flow := s.flow
	dir, ok := r.open(flow.Dir)
	if !ok {
		return
	}
	sentinel, ok := r.sentinel(dir, flowSentinels)
	if ok && sentinel.name == "" {
		r.refuse(SentinelMissing, flow.Dir, "Add a FLOW.md with a description in its frontmatter.")
	}
	if sentinel.name == "" {
		return
	}
	flow.Document = sentinel.path
	if doc := r.document(flow.Document); doc != nil {
		r.flowKeys(flow, doc, &s, sentinel.name == descendFile)
	}
	s.skills = r.skills(dir, "flow-local", s.skills)
	s.subflows = r.subflows(dir, flow, s.subflows)
	flow.Steps = r.sequence(dir, s)
}

func (r *reader) flowKeys(flow *Flow, doc *document.Document, s *surroundings, descends bool) {
	var tmp string
	keys := append(s.options.keys(RungFlow), s.mcpKey(),
		key{name: "description", required: true, read: line(&flow.Description)},
		key{name: "tmp", read: oneOf(&tmp, "stage", "flow")})
	if descends {
		keys = append(keys, key{name: "max-depth", required: true, read: integer(&flow.MaxDepth, 1, maxSelfDepth)})
	}
	r.keys(flow.Document, doc.Front, keys...)
	flow.SharedTmp, flow.Procedure = tmp == "flow", doc.Text()
}
