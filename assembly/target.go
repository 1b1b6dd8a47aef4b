package assembly

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bot/internal/bundle"
	"bot/internal/text"
)

// target is one reading of the word that names what to run.
type target struct {
	name, dir string
	flow      string // "" for the assembly agent
	packed    bool   // dir is a bundle
}

func (t target) has(name string) bool {
	_, err := os.Lstat(filepath.Join(t.dir, name))
	return err == nil
}

func isExplicitPath(word string) bool {
	first, _, _ := strings.Cut(word, "/")
	return word != "" && (first == "" || first == "." || first == "..")
}

// readings gives the target as an assembly alone, then as an assembly and a flow.
func readings(inv Invocation) []target {
	word := path.Clean(inv.Target)
	parent, flow := path.Dir(word), path.Base(word)
	if isExplicitPath(inv.Target) {
		whole, dir := absolute(inv.CallerDir, word), absolute(inv.CallerDir, parent)
		if flow == "." || flow == ".." || flow == "/" {
			return []target{{name: whole, dir: whole}}
		}
		return []target{{name: whole, dir: whole}, {name: dir, dir: dir, flow: flow}}
	}
	if inv.Target == "" || inv.Home == "" || slices.Contains(strings.Split(inv.Target, "/"), "..") {
		return nil
	}
	both := []target{{name: word, dir: filepath.Join(installed(inv), word)}, {name: parent, dir: filepath.Join(installed(inv), parent), flow: flow}}
	if parent == "." {
		return both[:1]
	}
	return both
}

func installed(inv Invocation) string {
	return filepath.Join(absolute(inv.CallerDir, inv.Home), "assemblies")
}

// locate lets the disk decide how to read the target.
func (f *faults) locate(inv Invocation) (target, bool) {
	all := readings(inv)
	for _, t := range all {
		if t.packed = isExplicitPath(inv.Target) && bundle.Is(t.dir); t.packed {
			return t, true
		}
	}
	found := slices.DeleteFunc(slices.Clone(all), func(t target) bool { return !t.has(assemblyFile) })
	if len(found) == 2 && found[1].has("flows/"+found[1].flow) {
		f.refuse(RequestInvalid, inv.Target, "This names both the assembly %s and the flow %s of the assembly %s. Rename one of them.",
			found[0].name, found[1].flow, found[1].name)
		return target{}, false
	}
	if len(found) > 0 {
		return found[0], true
	}
	if meant := flowFolder(inv); meant != "" {
		f.refuse(AssemblyUnknown, inv.Target, "A target leaves out flows/. Write %s.", text.ShellWord(meant))
		return target{}, false
	}
	// A folder that was meant as an assembly is read, to say what it lacks.
	if i := slices.IndexFunc(all, func(t target) bool { return t.has("flows") }); i >= 0 {
		return all[i], true
	}
	if isExplicitPath(inv.Target) && isFolder(all[0].dir) {
		return all[0], true
	}
	f.refuse(AssemblyUnknown, inv.Target, "%s", f.whyUnknown(inv, all))
	return target{}, false
}

// flowFolder gives the target that was meant by the path of a flow's own folder.
func flowFolder(inv Invocation) string {
	flows, flow := path.Split(strings.TrimRight(inv.Target, "/"))
	root, inFlows := strings.CutSuffix(flows, "flows/")
	if inv.Target = root + flow; inFlows && strings.HasSuffix(root, "/") &&
		slices.ContainsFunc(readings(inv), func(t target) bool { return t.flow == flow && t.has(assemblyFile) }) {
		return inv.Target
	}
	return ""
}

func (f *faults) whyUnknown(inv Invocation, all []target) string {
	if isExplicitPath(inv.Target) {
		return "There is no assembly at this path. Name a folder that holds an ASSEMBLY.md, or a bundle, followed by /FLOW to run one of its flows."
	}
	for _, t := range all {
		if to, err := os.Readlink(t.dir); err == nil {
			return "The home links " + t.name + " to " + to + ", where there is no assembly. Restore it, or remove the link."
		}
	}
	const unknown = "The home has no assembly of this name."
	local := inv
	local.Target = "./" + inv.Target
	if slices.ContainsFunc(readings(local), func(t target) bool { return t.dir != inv.CallerDir && t.has(assemblyFile) }) {
		return unknown + " For the folder here, write " + local.Target + "."
	}
	first, _, _ := strings.Cut(inv.Target, "/")
	if bundle.Is(absolute(inv.CallerDir, first)) {
		return unknown + " For the bundle here, write " + local.Target + "."
	}
	return unknown + " Install it, or name a folder by a path that starts with ./ or /." + f.didYouMean(first, func() []string {
		var names []string
		entries, _ := os.ReadDir(installed(inv)) // an absent home has nothing to suggest
		for _, e := range entries {
			if e.Name() != first {
				names = append(names, e.Name())
			}
		}
		return names
	})
}
