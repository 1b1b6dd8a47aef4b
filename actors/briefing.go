package actors

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/prompt"
	"bot/internal/record"
	"bot/internal/scratch"
	"bot/internal/text"
	"bot/internal/tools"
	"bot/internal/workspace"
	"bot/providers"
)

const (
	fromWorkspace = "workspace"
	// maxRecordedDescription keeps a server's manual out of every item's record.
	maxRecordedDescription = 256
)

// briefing is what an agent is told and given, whatever its input. Sibling items
// share one, so their requests begin with the same bytes. It never changes.
type briefing struct {
	system   string
	cacheKey string
	tools    []*providers.Tool // `continue`, if there, is last
	skills   []assembly.Skill  // a workspace's has an absolute Dir and no Files
	skillSet string
	sources  []record.PromptSource
	start    record.StageStart // the fields that every attempt shares
}

type briefingKey struct {
	flow     *assembly.Flow
	document string
	depth    assembly.Depth
}

// brief runs off the mailbox, as it may read the workspace.
func (f *frame) brief(s *site) (*briefing, error) {
	if s.node.Run == nil && s.options.LocalContext.Value != "ignore" {
		read := workspace.Read
		if s.options.LocalContext.Value == "announce" {
			read = workspace.Announce
		}
		local, err := confined(s, func() (workspace.Context, error) { return read(s.pwd) })
		for _, why := range local.Skipped {
			f.SkippedSkills.Store(why, nil)
		}
		return f.newBriefing(s, local), err
	}
	key := briefingKey{f.flow, s.node.Document, f.depth}
	cached, ok := f.briefings.Load(key)
	if !ok {
		cached, _ = f.briefings.LoadOrStore(key, f.newBriefing(s, workspace.Context{}))
	}
	b, _ := cached.(*briefing)
	return b, nil
}

func (f *frame) newBriefing(s *site, local workspace.Context) *briefing {
	b := &briefing{skills: s.node.Skills, start: record.StageStart{Tools: []record.Tool{}, Skills: []record.Skill{}, SkippedSkills: local.Skipped}}
	if s.options.LocalContext.Value == "use" {
		b.skills = withWorkspaceSkills(b.skills, local.Skills)
	}
	b.skillSet = skillSet(b.skills)
	if s.node.Run == nil {
		b.tools, b.sources = s.tools(f.Servers.Tools(s.node.MCP)), f.sources(s, b.skills, local)
		b.system = prompt.System(f.describe(s, b.skills, local))
		b.cacheKey = files.Sum([]byte(b.system)).SHA256
	}
	for option := range s.options.All() {
		b.start.Options = append(b.start.Options, record.Option(option))
	}
	for _, tool := range b.tools {
		b.start.Tools = append(b.start.Tools, record.Tool{Name: tool.Name, Description: text.Prefix(tool.Description, maxRecordedDescription)})
	}
	for _, skill := range b.skills {
		b.start.Skills = append(b.start.Skills, record.Skill{Name: skill.Name, Source: skill.Source})
	}
	return b
}

// withWorkspaceSkills adds the widest scope, which overrides nothing.
func withWorkspaceSkills(own []assembly.Skill, local []workspace.Skill) []assembly.Skill {
	all := slices.Clone(own)
	for _, skill := range local {
		if !slices.ContainsFunc(own, func(s assembly.Skill) bool { return s.Name == skill.Name }) {
			all = append(all, assembly.Skill{Name: skill.Name, Description: skill.Description, Dir: skill.Dir, Source: fromWorkspace})
		}
	}
	slices.SortFunc(all, func(a, b assembly.Skill) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func (s *site) tools(served []*providers.Tool) []*providers.Tool {
	var offered []*providers.Tool
	offer := func(applies bool, these ...*providers.Tool) {
		if applies {
			offered = append(offered, these...)
		}
	}
	for _, tool := range []*providers.Tool{tools.Read, tools.Write, tools.Edit, tools.Bash} {
		offer(s.node.Allows(tool.Name), tool)
	}
	offer(true, served...)
	offer(len(s.node.Checklist) > 0, tools.Mark)
	offer(true, tools.Refuse, tools.Fault)
	offer(s.isChooser(), tools.Select)
	offer(!s.isChooser(), tools.CleanTemp)
	offer(len(s.subflows) > 0, tools.Subflow)
	offer(s.asks, tools.Continue)
	return offered
}

// offered keeps `continue` back until the question is put: it would tell the
// agent that it is in a loop.
func (b *briefing) offered(asking bool) []*providers.Tool {
	if last := len(b.tools) - 1; !asking && b.tools[last] == tools.Continue {
		return b.tools[:last]
	}
	return b.tools
}

// unlocated is text for an agent, who is not told where the assembly or the record lies.
func (f *family) unlocated(text string) string {
	return strings.NewReplacer(f.assemblyDir+"/", "", f.Dir+"/", "").Replace(text)
}

func toolNames(offered []*providers.Tool) string {
	names := make([]string, len(offered))
	for i, tool := range offered {
		names[i] = tool.Name
	}
	return strings.Join(names, ", ")
}

func (f *frame) describe(s *site, skills []assembly.Skill, local workspace.Context) prompt.Stage {
	stage := prompt.Stage{
		Purpose: f.Plan.Purpose, Procedure: f.flow.Procedure, Place: prompt.Place(s.node.Place), Instruction: s.node.Instruction,
		Workspace: prompt.Workspace{Mode: s.options.LocalContext.Value, Document: local.Document, Body: f.Masker.Mask(local.Body)},
		Chooser:   s.isChooser(), Alternatives: s.choices, OutputExt: s.node.Ext, HasChecklist: len(s.node.Checklist) > 0,
		OnlyTools: s.node.Tools,
	}
	if s.node.Schema != nil {
		stage.Schema = s.node.Schema.Source
	}
	for _, slot := range f.Plan.Slots {
		stage.Slots = append(stage.Slots, prompt.Named{Name: slot.Env, Description: slot.Description})
	}
	for _, skill := range skills {
		stage.Skills = append(stage.Skills, prompt.Named{Name: skill.Name, Description: skill.Description})
	}
	for _, skill := range local.Skills {
		stage.Workspace.Skills = append(stage.Workspace.Skills, prompt.Named{Name: skill.Name, Description: skill.Description})
	}
	for _, flow := range s.subflows {
		stage.Subflows = append(stage.Subflows, prompt.Named{Name: flow.Name, Description: flow.Description})
	}
	return stage
}

// sources lists, in the prompt's order, what it was made from.
func (f *frame) sources(s *site, skills []assembly.Skill, local workspace.Context) (sources []record.PromptSource) {
	mode := s.options.LocalContext.Value
	add := func(present bool, source record.PromptSource) {
		if present {
			sources = append(sources, source)
		}
	}
	inWorkspace := func(skillDir string) string {
		relative, _ := filepath.Rel(s.pwd, skillDir)
		return relative + "/SKILL.md"
	}
	add(true, record.PromptSource{Source: "assembly", Path: "ASSEMBLY.md"})
	add(local.Document != "", record.PromptSource{Source: fromWorkspace, Mode: mode, Path: local.Document})
	for _, skill := range local.Skills {
		add(mode == "announce", record.PromptSource{Source: fromWorkspace, Mode: mode, Name: skill.Name, Path: inWorkspace(skill.Dir)})
	}
	add(f.flow.Procedure != "", record.PromptSource{Source: "flow", Path: f.flow.Document})
	add(s.node.Instruction != "", record.PromptSource{Source: "stage", Path: s.node.Document})
	add(s.node.Schema != nil, record.PromptSource{Source: "schema", Path: s.node.SchemaPath})
	for _, skill := range skills {
		add(skill.Source == fromWorkspace, record.PromptSource{Source: fromWorkspace, Mode: mode, Name: skill.Name, Path: inWorkspace(skill.Dir)})
		add(skill.Source != fromWorkspace, record.PromptSource{Source: "skill", Name: skill.Name, Path: skill.Dir + "/SKILL.md"})
	}
	for _, flow := range s.subflows {
		add(true, record.PromptSource{Source: "helper", Name: flow.Name, Path: flow.Document})
	}
	return sources
}

// provideSkills runs off the mailbox. A root stage keeps its copy for inspection;
// a child's is on loan.
func (f *frame) provideSkills(s *site, b *briefing) (*scratch.Loan, error) {
	fill := func() error { return scratch.CopySkills(b.skills, f.assemblyDir, s.scratch.Skills) }
	switch {
	case len(b.skills) == 0:
		return nil, nil
	case f.isRoot() || b.skillSet == "":
		return confined(s, func() (*scratch.Loan, error) { return nil, fill() })
	}
	return f.library.Lend(b.skillSet, s.scratch.Skills, fill)
}

// skillSet names a set of skills that is the same whenever it is copied, or is "".
func skillSet(skills []assembly.Skill) string {
	dirs := make([]string, len(skills))
	for i, skill := range skills {
		if dirs[i] = skill.Dir; skill.Source == fromWorkspace {
			return ""
		}
	}
	return strings.Join(dirs, "\x00")
}
