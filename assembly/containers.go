package assembly

import (
	"cmp"
	"slices"
	"strings"

	"bot/internal/document"
)

// maxWidth is the most branches that a PARALLEL runs at once.
const maxWidth = 32

// container reads a container's sentinel, with the options and the given keys.
// The document is nil if it was refused.
func (r *reader) container(step Step, dir *folder, s *surroundings, keys ...key) *document.Document {
	r.refuseChecks(dir)
	doc := r.document(step.Document)
	if doc != nil {
		r.keys(step.Document, doc.Front, append(append(s.options.keys(RungContainer), s.mcpKey()), keys...)...)
	}
	return doc
}

func (r *reader) refuseChecks(dir *folder) {
	for _, e := range dir.takeAll(isCheck) {
		r.refuse(ContainerCheck, e.path, "Move this into a stage's folder, or rename it: a container takes no schema, gate or hook.")
		dir.refused++
	}
}

// question gives the body of a LOOP or a CHOOSE.
func (r *reader) question(step Step, doc *document.Document) string {
	if doc == nil {
		return ""
	}
	if document.Checklist(doc.Body) != nil {
		r.refuse(ContainerCheck, step.Document, "Move the checklist into a stage: a container takes none.")
	}
	return doc.Text()
}

func (r *reader) refuseBody(step Step, doc *document.Document) {
	if doc != nil && doc.Text() != "" {
		r.refuse(BodyUnexpected, step.Document, "Remove the text below the closing ---, which no agent would see, or make it an HTML comment.")
	}
}

// inside gives the surroundings of what a container holds.
func (r *reader) inside(step Step, dir *folder, s surroundings) surroundings {
	s.skills = r.skills(dir, "container-local", s.skills)
	s.place.Kind, s.place.Name, s.place.Branch = typeOf(step.Document), step.Name, ""
	return s
}

func (r *reader) loop(step Step, dir *folder, s surroundings) *Loop {
	if s.inLoop {
		r.refuse(LoopNested, dir.path, "Move this LOOP out of the LOOP around it, for instance into a subflow.")
	}
	loop := &Loop{Step: step}
	doc := r.container(step, dir, &s, key{name: "repeat", required: true, read: integer(&loop.Repeat, 1, unbounded)})
	loop.Question, loop.ladder = r.question(step, doc), r.ladder(s)
	s.inLoop = true
	loop.Body = r.sequence(dir, r.inside(step, dir, s))
	if last := loop.Body.Last(); last != nil && last.Run != nil && loop.Question != "" {
		r.refuse(ValueInvalid, step.Document, "End this loop with a stage that has an agent, or remove its question: the program %s cannot answer it.", last.Run.Path)
	}
	return loop
}

// Last gives the plain stage that ends a sequence, or nil.
func (s Sequence) Last() *Stage {
	if len(s) == 0 {
		return nil
	}
	stage, _ := s[len(s)-1].(*Stage)
	return stage
}

func (r *reader) parallel(step Step, dir *folder, s surroundings) *Parallel {
	parallel := &Parallel{Step: step}
	doc := r.container(step, dir, &s, key{name: "width", read: integer(&parallel.Width, 1, maxWidth)})
	r.refuseBody(step, doc)
	parallel.ladder = r.ladder(s)
	s = r.inside(step, dir, s)
	if dir.isEmpty() {
		r.refuse(FolderEmpty, dir.path, "Add a branch, such as risk.md, or remove this folder.")
	}
	parallel.Branches = r.branches(r.candidates(dir), s)
	if doc == nil {
		return parallel
	}
	if _, given := doc.Front.Get("width"); !given {
		if parallel.Width = len(parallel.Branches); parallel.Width > maxWidth {
			r.refuse(ValueInvalid, step.Document, "Set width to at most %d: without it all %d branches would run at once.", maxWidth, parallel.Width)
		}
	}
	return parallel
}

func (r *reader) choose(step Step, dir *folder, s surroundings) *Choose {
	doc := r.container(step, dir, &s)
	choose := &Choose{Agent: r.agent(step, s)}
	choose.Instruction = r.question(step, doc)
	if doc != nil && choose.Instruction == "" {
		r.refuse(BodyMissing, step.Document, "Say below the closing --- how to choose, and list each alternative as - `name`.")
	}
	s = r.inside(step, dir, s)
	empty := dir.isEmpty()
	present := r.candidates(dir)
	switch {
	case empty:
		r.refuse(FolderEmpty, dir.path, "Add at least two alternatives, such as ship.md and hold.md, or remove this folder.")
	case len(present) == 1:
		r.refuse(ChooserInvalid, dir.path, "Add a second alternative, or replace this CHOOSE with its only one.")
	}
	if choose.Instruction != "" {
		present = r.listed(choose, present)
	}
	choose.Alternatives = r.branches(present, s)
	return choose
}

// listed holds a CHOOSE's list and folder to each other, and gives the entries in both.
func (r *reader) listed(choose *Choose, present []entry) []entry {
	names := document.Alternatives(choose.Instruction)
	isListed, isPresent := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		isListed[name] = true
	}
	var agreed []entry
	var unlisted []string
	for _, e := range present {
		_, name, isNumbered := cutNumber(e)
		isPresent[name], isPresent[strings.TrimSuffix(e.name, ".md")] = true, true
		if isListed[name] || isNumbered {
			agreed = append(agreed, e)
			continue
		}
		unlisted = append(unlisted, name)
		r.refuse(AlternativeMismatch, e.path, "List this alternative in CHOOSE.md as - `%s`, or remove it.", name)
	}
	for _, name := range names {
		if !isPresent[name] {
			r.refuse(AlternativeMismatch, choose.Document, "Add the listed alternative %s to this folder, or take it off the list.%s",
				brief(name), r.didYouMean(name, func() []string { return unlisted }))
		}
	}
	return agreed
}

// candidates gives the entries that could be branches, and refuses the others.
func (r *reader) candidates(dir *folder) []entry {
	return slices.DeleteFunc(dir.entries, r.refuseStray)
}

func (r *reader) branches(entries []entry, s surroundings) []Branch {
	branches := make([]Branch, 0, len(entries))
	for _, e := range entries {
		_, name, isNumbered := cutNumber(e)
		if isNumbered {
			r.refuse(BranchNumbered, e.path, "Remove the number from this name: branches and alternatives have no order. Steps that do go in a folder of their own.")
			continue
		}
		s.place.Branch = name
		branches = append(branches, Branch{Name: name, Steps: r.branch(e, name, s), path: e.path})
	}
	slices.SortStableFunc(branches, func(a, b Branch) int { return cmp.Compare(a.Name, b.Name) })
	return branches
}

func (r *reader) branch(e entry, name string, s surroundings) Sequence {
	if !e.isDir() {
		return Sequence{r.stage(s.step(e, name, e.path), &folder{}, s)}
	}
	dir, ok := r.open(e.path)
	if !ok {
		return nil
	}
	sentinel, ok := r.sentinel(dir, nodeSentinels)
	switch {
	case !ok:
		return nil
	case sentinel.name == "":
		return r.sequence(dir, s)
	case sentinel.name == parallelFile:
		r.refuse(TailContainer, e.path, "Put this PARALLEL in a sequence folder with a stage after it: a branch or alternative hands on one result.")
	}
	return Sequence{r.node(s.step(e, name, sentinel.path), sentinel.name, dir, s)}
}
