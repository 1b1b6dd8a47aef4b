package assembly_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bot/assembly"
)

// tree maps paths in an assembly to their contents. A path that ends in a slash
// is a folder, and contents that start with #! or as ELF does are executable.
type tree map[string]string

// Contents that stand for something else.
const (
	absent = "<absent>"
	link   = "<link>"
	fifo   = "<fifo>"
	huge   = "<1 GiB>"
	plain  = "<a script without its executable bit>"
)

const (
	empty  = "---\n---\n"
	work   = empty + "Work.\n"
	script = "#!/bin/sh\n"
	flow   = "---\ndescription: d\n---\n"
	loop   = "---\nrepeat: 2\n---\n"
	choose = empty + "- `a`\n- `b`\n"
	config = "../home/config.yaml"
	table  = "intelligences:\n  default: {provider: p, model: m, reasoning: low}\n  quick: {model: q, reasoning: 'off'}\n"
)

func front(lines ...string) string { return "---\n" + strings.Join(lines, "\n") + "\n---\n" }

func (t tree) with(more tree) tree {
	merged := maps.Clone(t)
	maps.Copy(merged, more)
	return merged
}

// base is a sound assembly. In a path, "f/" is short for its flow's folder.
var base = tree{"ASSEMBLY.md": empty + "Purpose.\n", "f/FLOW.md": flow, "f/9-end.md": work, config: table}

// fan puts a sound FANOUT, but for the given keys, in the base flow.
func fan(keys ...string) tree {
	return tree{
		"f/1-list/STAGE.md": work, "f/1-list/schema.json": "{}",
		"f/2-each/FANOUT.md": front(append([]string{"items: jobs", "subflow: w"}, keys...)...),
		"subflows/w/FLOW.md": flow, "subflows/w/1-do.md": work,
	}
}

func expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "f/"); ok {
		return "flows/f/" + rest
	}
	return path
}

// lay writes the base assembly with changes, and invokes its flow.
func lay(t testing.TB, changes tree) assembly.Invocation {
	t.Helper()
	dir := t.TempDir()
	for name, content := range base.with(changes) {
		if content != absent {
			must(t, put(dir+"/a/"+expand(name), content))
		}
	}
	return assembly.Invocation{Target: "./a/f", Home: dir + "/home", CallerDir: dir, Environ: []string{"PATH=/bin"}}
}

func put(name, content string) error {
	path := filepath.Clean(name)
	if strings.HasSuffix(name, "/") {
		return os.MkdirAll(path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	switch {
	case content == link:
		return os.Symlink(".", path)
	case content == fifo:
		return syscall.Mkfifo(path, 0o644)
	case content == plain:
		return os.WriteFile(path, []byte(script), 0o644)
	case strings.Contains(content[:min(len(content), 5)], "#!"), strings.HasPrefix(content, "\x7fELF"):
		return os.WriteFile(path, []byte(content), 0o755)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil || content != huge {
		return err
	}
	return os.Truncate(path, 1<<30)
}

// typed applies the words of a command line: a target, @file and --name=value.
func typed(inv assembly.Invocation, words string) assembly.Invocation {
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		switch {
		case word == "--portable":
			inv.Portable = true
		case word == "--scripted":
			inv.Scripted = true
		case name == "in":
			inv.In = value
		case word[0] == '-':
			inv.Flags = append(inv.Flags, assembly.Flag{Name: name, Value: value})
		case word[0] == '@':
			inv.TaskFile = word[1:]
		default:
			inv.Target = word
		}
	}
	return inv
}

func read(t testing.TB, changes tree, words string) *assembly.Plan {
	t.Helper()
	plan, refusals := assembly.Read(typed(lay(t, changes), words))
	if refusals != nil {
		t.Fatal(refusals)
	}
	return plan
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// faultsOf spells refusals as "code path; code path", sorted.
func faultsOf(refusals assembly.Refusals) string {
	var faults []string
	for _, r := range refusals {
		faults = append(faults, r.Code+" "+strings.Replace(r.Path, "flows/f/", "f/", 1))
	}
	slices.Sort(faults)
	return strings.Join(faults, "; ")
}
