package assembly

import (
	"cmp"
	"slices"
	"strings"

	"bot/internal/document"
)

// skillScope is the skills of one folder, inside those of wider folders.
type skillScope struct {
	own   []Skill // in name order
	outer *skillScope
	flat  []Skill
}

// flatten lists what is visible through the scope, the narrowest of each name
// winning. Agents that share a scope share the list.
func (s *skillScope) flatten(files []File) []Skill {
	if s == nil {
		return nil
	}
	if s.flat == nil {
		for i := range s.own {
			s.own[i].Files = filesUnder(files, s.own[i].Dir)
		}
		all := slices.Concat(s.own, s.outer.flatten(files))
		slices.SortStableFunc(all, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
		s.flat = slices.CompactFunc(all, func(a, b Skill) bool { return a.Name == b.Name })
	}
	return s.flat
}

func filesUnder(files []File, dir string) []File {
	byPath := func(f File, path string) int { return strings.Compare(f.Path, path) }
	start, _ := slices.BinarySearchFunc(files, dir+"/", byPath)
	end, _ := slices.BinarySearchFunc(files, dir+"0", byPath) // the byte after a slash
	return files[start:end:end]
}

// skills reads the skills/ of a folder, if it has one, into a narrower scope.
func (r *reader) skills(parent *folder, source string, outer *skillScope) *skillScope {
	var own []Skill
	for _, e := range r.collection(parent, "skills", "skill") {
		if skill, ok := r.skill(e); ok {
			skill.Source = source
			own = append(own, skill)
		}
	}
	if len(own) == 0 {
		return outer
	}
	return &skillScope{own: own, outer: outer}
}

func (r *reader) skill(e entry) (Skill, bool) {
	skill := Skill{Name: e.name, Dir: e.path}
	dir, ok := r.open(e.path)
	if !ok {
		return skill, false
	}
	file, ok := dir.take("SKILL.md")
	if !ok || file.isDir() {
		r.refuse(SkillInvalid, e.path, "Add a SKILL.md, spelled exactly so, with a description in its frontmatter.")
		return skill, false
	}
	if doc := r.document(file.path); doc != nil {
		// A skill's other keys belong to other tools.
		described := slices.DeleteFunc(doc.Front, func(f document.Field) bool { return f.Key != "description" })
		r.keys(file.path, described, key{name: "description", required: true, read: folded(&skill.Description)})
	}
	r.skillFiles(dir)
	return skill, true
}

func (r *reader) skillFiles(dir *folder) {
	for _, e := range dir.entries {
		switch {
		case e.name == assemblyFile:
			r.refuse(EntryUnknown, e.path, "Move this out of the skill: an assembly cannot hold another.")
		case !e.isDir():
			r.unread = append(r.unread, e.path)
		default:
			if inner, ok := r.open(e.path); ok {
				r.skillFiles(inner)
			}
		}
	}
}
