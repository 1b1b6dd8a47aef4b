package assembly

import (
	"slices"
	"strings"

	"bot/internal/document"
)

const defaultTmpMaxBytes = 1 << 30

// manifest is what ASSEMBLY.md says beyond options.
type manifest struct {
	readable bool
	strict   bool
	folders  []string
	slots    document.Mapping
}

// tree reads the whole assembly, whatever the target, and gives its flows. They
// are nil if flows/ is absent or broken.
func (r *reader) tree() (m manifest, flows map[string]*Flow) {
	r.root = surroundings{options: r.caller.config.loose.over(defaultOptions()), subflows: &flowScope{}}
	dir, ok := r.openAll(".")
	if !ok {
		return m, nil
	}
	links := dir.takeAll(entry.isLink)
	m = r.manifest(dir)
	r.refuseLinks(slices.DeleteFunc(links, func(e entry) bool { // what folders lists must be a real folder
		return !m.strict && !slices.Contains(knownAtRoot, e.name) && !slices.Contains(m.folders, e.name)
	}))
	r.dropOpaque(dir, m)
	r.sift(dir)
	r.root.skills = r.skills(dir, "assembly-root", nil)
	r.root.subflows.flows = r.flows(r.collection(dir, "subflows", "subflow"), false)
	flows = r.entryFlows(dir)
	for _, e := range dir.entries {
		r.refuseAtRoot(e)
	}
	for _, fanout := range r.fanouts {
		r.checkSubflow(fanout)
	}
	return m, flows
}

func (r *reader) manifest(dir *folder) manifest {
	m := manifest{strict: true}
	file, ok := dir.take(assemblyFile)
	if !ok || file.isDir() {
		misspelt := dir.takeAll(func(e entry) bool { return sentinelLike(e.name) == assemblyFile })
		for _, e := range misspelt {
			r.refuseSentinel(e, []string{assemblyFile})
		}
		if len(misspelt) == 0 {
			r.refuse(AssemblyIncomplete, assemblyFile, "Add an ASSEMBLY.md: two lines of ---, then what the assembly is for.")
		}
		return m
	}
	doc := r.document(assemblyFile)
	if doc == nil {
		return m
	}
	m.readable, r.plan.Purpose = true, doc.Text()
	r.keys(assemblyFile, doc.Front, append(r.root.options.keys(RungAssembly), r.root.mcpKey(),
		key{name: "slots", read: mapping(&m.slots, "a mapping of names to descriptions")},
		key{name: "tmp-max-bytes", read: integer(&r.plan.TmpMaxBytes, 1, unbounded)},
		key{name: "strict", read: boolean(&m.strict)},
		key{name: "folders", read: opaqueFolders(&m.folders, dir)})...)
	r.declareSlots(m.slots)
	return m
}

// knownAtRoot are the entries that the format gives a meaning at the root.
var knownAtRoot = []string{assemblyFile, "flows", "skills", "subflows", "README.md", "LICENSE"}

func opaqueFolders(target *[]string, root *folder) valueReader {
	return func(v document.Value) string {
		const want = "a list of folders at the root"
		if v.Kind != document.List {
			return want
		}
		var names []string
		for _, item := range v.Items {
			name := item.Text
			i, present := slices.BinarySearchFunc(root.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
			switch {
			case item.Kind != document.String || name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\\\x00"):
				return want + ", each a single name without a slash"
			case name == "gate" || slices.Contains(knownAtRoot, name):
				return want + " without the format's own " + name
			case present && !root.entries[i].isDir():
				return want + " without the file " + brief(name)
			}
			names = append(names, name)
		}
		slices.Sort(names)
		*target = names
		return ""
	}
}

// dropOpaque forgets the entries that are no part of the assembly. Without a
// readable ASSEMBLY.md there is no telling which those are, so none is blamed.
func (r *reader) dropOpaque(dir *folder, m manifest) {
	dir.takeAll(func(e entry) bool {
		_, listed := slices.BinarySearch(m.folders, e.name)
		return listed || (!m.strict || !m.readable) && !slices.Contains(knownAtRoot, e.name)
	})
}

func (r *reader) entryFlows(root *folder) map[string]*Flow {
	e, ok := root.take("flows")
	if !ok || !e.isDir() {
		r.refuse(AssemblyIncomplete, "flows", "Add a flows/ folder, with a folder for each flow.")
		return nil
	}
	dir, ok := r.open(e.path)
	if !ok {
		return nil
	}
	if flows := r.flows(r.onlyFolders(dir, "flow"), true); flows != nil {
		return flows
	}
	return map[string]*Flow{}
}

func (r *reader) refuseAtRoot(e entry) {
	hint := func() string {
		return r.didYouMean(e.name, func() []string {
			return slices.DeleteFunc(slices.Clone(knownAtRoot), func(name string) bool { return name == e.name })
		})
	}
	switch {
	case e.name == "LICENSE" && !e.isDir():
		r.unread = append(r.unread, e.path)
	case claimsSentinel(e):
		r.refuse(SentinelUnknown, e.path, "Move or remove this file, or set strict: false in ASSEMBLY.md: no other sentinel stands at the root.%s", hint())
	case e.isDir():
		r.refuse(EntryUnknown, e.path, "Remove this folder, or list it under folders in ASSEMBLY.md to leave it out of the assembly.%s", hint())
	default:
		r.refuse(EntryUnknown, e.path, "Remove this file, or set strict: false in ASSEMBLY.md to leave it out of the assembly.%s", hint())
	}
}
