package assembly

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const maxDigits = 9

// numbered is an entry of a sequence.
type numbered struct {
	entry
	number int
	title  string
}

// cutNumber splits "01-read.md" into "01" and "read".
func cutNumber(e entry) (digits, name string, isNumbered bool) {
	name = strings.TrimSuffix(e.name, ".md")
	digits, rest, found := strings.Cut(name, "-")
	if !found || digits == "" || strings.Trim(digits, "0123456789") != "" {
		return "", name, false
	}
	return digits, rest, true
}

// withNumber respells a name as a step's, keeping a number that it starts with.
func withNumber(name string) string {
	rest := strings.TrimLeft(name, "0123456789")
	digits := strings.TrimSuffix(name, rest)
	if words := strings.TrimLeft(rest, " _.-–—"); digits != "" && words != rest && rest != ".md" {
		return digits + "-" + words
	}
	return "01-" + name
}

// sequence reads what remains of a folder as steps. A step that is refused
// outright is left nil, and such a plan is never returned.
func (r *reader) sequence(dir *folder, s surroundings) Sequence {
	if dir.isEmpty() {
		r.refuse(FolderEmpty, dir.path, "Add a stage such as 01-work.md, or remove this folder.")
		return nil
	}
	entries := r.inOrder(dir)
	isRoot := dir.path == s.flow.Dir
	steps := make(Sequence, len(entries))
	for i, e := range entries {
		if isRoot {
			s.place = Place{Step: i + 1, Steps: len(entries)}
		}
		steps[i] = r.step(e, s)
	}
	for i, node := range steps {
		if fanout, ok := node.(*Fanout); ok {
			r.checkNeighbours(fanout, steps[:i], steps[i+1:])
		}
		if _, plain := node.(*Stage); i == len(steps)-1 && node != nil && !plain {
			r.refuse(TailContainer, entries[i].path, "Add a plain stage after this container: a sequence ends in the stage that writes its result.")
		}
	}
	return steps
}

func (r *reader) inOrder(dir *folder) []numbered {
	entries := make([]numbered, 0, len(dir.entries))
	taken := make(map[int]string, len(dir.entries))
	for _, e := range dir.entries {
		digits, name, isNumbered := cutNumber(e)
		number, _ := strconv.Atoi(digits)
		switch {
		case r.refuseStray(e):
		case !isNumbered:
			r.refuse(NumberMissing, e.path, "Start this name with a number and a hyphen, as in %s, to give it a place in the sequence.%s",
				withNumber(e.name), r.didYouMean(e.name, func() []string { return []string{"skills", "subflows", "README.md"} }))
		case len(digits) > maxDigits || name == "":
			r.refuse(NumberInvalid, e.path, "Name this with 1 to %d digits, a hyphen and a name, as in 01-read.md.", maxDigits)
		case taken[number] != "":
			r.refuse(NumberDuplicate, e.path, "Renumber this or %s: both have the number %d.", taken[number], number)
		default:
			taken[number] = e.name
			entries = append(entries, numbered{e, number, name})
		}
	}
	slices.SortFunc(entries, func(a, b numbered) int { return cmp.Compare(a.number, b.number) })
	return entries
}

// refuseStray refuses an entry that can be no step, branch or alternative.
func (r *reader) refuseStray(e entry) bool {
	switch {
	case e.name == "skills":
		r.refuse(EntryUnknown, e.path, "Move this to the root, a flow, a container or a stage's folder.")
	case e.name == "subflows":
		r.refuse(EntryUnknown, e.path, "Move this to the root, a flow or the folder of a stage that has an agent.")
	case isCheck(e):
		r.refuse(EntryUnknown, e.path, "Move this into the folder of the stage it serves, beside its STAGE.md.")
	case !e.isDir() && !e.isMarkdown():
		r.refuse(EntryUnknown, e.path, "Move or remove this file: only a folder or a file ending in .md can be a stage. A skill's folder holds any file.")
	default:
		return false
	}
	return true
}

func (r *reader) step(e numbered, s surroundings) Node {
	if !e.isDir() {
		return r.stage(s.step(e.entry, e.title, e.path), &folder{}, s)
	}
	dir, ok := r.open(e.path)
	if !ok {
		return nil
	}
	sentinel, ok := r.sentinel(dir, nodeSentinels)
	if ok && sentinel.name == "" {
		r.refuse(SentinelMissing, e.path, "Say what this folder is by adding one of %s.", strings.Join(nodeSentinels, ", "))
	}
	return r.node(s.step(e.entry, e.title, sentinel.path), sentinel.name, dir, s)
}

// node reads a folder as what its sentinel says it is.
func (r *reader) node(step Step, sentinel string, dir *folder, s surroundings) Node {
	fansOut := s.fansOut
	s.fansOut = false
	switch sentinel {
	case stageFile:
		return r.stage(step, dir, s)
	case loopFile:
		return r.loop(step, dir, s)
	case chooseFile:
		return r.choose(step, dir, s)
	case parallelFile:
		return r.parallel(step, dir, s)
	case fanoutFile:
		if fansOut {
			return r.fanout(step, dir, s)
		}
		r.refuse(SentinelUnknown, dir.path, "Move this FANOUT to the top level of a flow under flows/. It cannot stand in a container or a subflow.")
	}
	return nil
}
