package assembly

import (
	"cmp"
	"slices"
	"strings"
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
