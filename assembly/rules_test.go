package assembly_test

import (
	"fmt"
	"strings"
	"testing"

	"bot/assembly"
)

// rule is a change to the base assembly, and exactly the faults that it gives.
type rule struct {
	name    string
	changes tree
	words   string
	want    string
}

func holdTo(t *testing.T, rules []rule) {
	t.Helper()
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			plan, refusals := assembly.Read(typed(lay(t, r.changes), r.words))
			equal(t, faultsOf(refusals), r.want)
			equal(t, plan != nil, r.want == "")
		})
	}
}

func TestRootRules(t *testing.T) {
	noFlow := tree{"f/FLOW.md": absent, "f/9-end.md": absent}
	holdTo(t, []rule{
		{"inert entries", tree{"README.md": "x", "LICENSE": "x", ".git/x": link, "flows/README.md": "x", "f/.DS_Store": "x"}, "", ""},
		{"strays", tree{"notes.txt": "x", "data/x": "x", "f/LICENSE": "x", "flows/x.md": work}, "", "entry-unknown data; entry-unknown f/LICENSE; entry-unknown flows/x.md; entry-unknown notes.txt"},
		{"sentinel at the root", tree{"FLOW.md": flow}, "", "sentinel-unknown FLOW.md"},
		{"assembly in flows", tree{"flows/ASSEMBLY.md": empty}, "", "entry-unknown flows/ASSEMBLY.md"},
		{"no manifest", tree{"ASSEMBLY.md": absent}, "", "assembly-incomplete ASSEMBLY.md"},
		{"manifest in the wrong case", tree{"ASSEMBLY.md": absent, "Assembly.md": empty}, "", "sentinel-unknown Assembly.md"},
		{"no flows hides the flow", noFlow, "", "assembly-incomplete flows"},
		{"flows as a file", noFlow.with(tree{"flows": "x"}), "", "assembly-incomplete flows"},
		{"only the assembly agent", noFlow.with(tree{"flows/": ""}), "./a", ""},
		{"opaque folder", tree{"ASSEMBLY.md": front("folders: [data, gone]"), "data/x": link}, "", ""},
		{"not strict", tree{"ASSEMBLY.md": front("strict: false"), "data/x": link, "NOTES.md": "x", "pipe": fifo}, "", ""},
		{"links at a root that is not strict", tree{"ASSEMBLY.md": front("strict: false", "folders: [data]"), "CLAUDE.md": link, "data": link, "skills": link}, "", "symlink data; symlink skills"},
		{"link at a strict root", tree{"CLAUDE.md": link}, "", "symlink CLAUDE.md"},
		{"bad strict exempts nothing", tree{"ASSEMBLY.md": front("strict: no"), "data/x": "x"}, "", "entry-unknown data; value-invalid ASSEMBLY.md"},
		{"bad folders exempt nothing", tree{"ASSEMBLY.md": front("folders: [data, a/b]"), "data/x": "x"}, "", "entry-unknown data; value-invalid ASSEMBLY.md"},
		{"folders names gate", tree{"ASSEMBLY.md": front("folders: [gate]")}, "", "value-invalid ASSEMBLY.md"},
		{"folders names a file", tree{"ASSEMBLY.md": front("folders: [data]"), "data": "x"}, "", "entry-unknown data; value-invalid ASSEMBLY.md"},
		{"opaque link", tree{"ASSEMBLY.md": front("folders: [data]"), "data": link}, "", "symlink data"},
		{"tmp ceiling", tree{"ASSEMBLY.md": front("tmp-max-bytes: 0")}, "", "value-invalid ASSEMBLY.md"},
		{"unreadable manifest hides what it might allow", tree{"ASSEMBLY.md": "x", "data/x": "x"}, "--kb=.", "frontmatter-invalid ASSEMBLY.md"},
		{"empty collections", tree{"skills/README.md": "x", "f/subflows/": ""}, "", "folder-empty f/subflows; folder-empty skills"},
		{"collections as files", tree{"subflows": "x", "f/skills": "x"}, "", "entry-unknown f/skills; entry-unknown subflows"},
		{"skill outside a folder", tree{"skills/SKILL.md": flow}, "", "entry-unknown skills/SKILL.md"},
		{"empty skill", tree{"skills/s/": ""}, "", "skill-invalid skills/s"},
		{"open skill keys", tree{"skills/s/SKILL.md": front("name: x", "description: |", "  a", "  b"), "skills/s/STAGE.md": "x"}, "", ""},
		{"skill links", tree{"skills/s/SKILL.md": flow, "skills/s/a/loop": link, "skills/t": link}, "", "symlink skills/s/a/loop; symlink skills/t"},
	})
}

func TestSequenceRules(t *testing.T) {
	holdTo(t, []rule{
		{"flow without a sentinel", tree{"f/FLOW.md": absent}, "", "sentinel-missing flows/f"},
		{"two flow sentinels", tree{"f/DESCEND.md": flow, "f/x": "x"}, "", "sentinel-duplicate flows/f"},
		{"capitals hide the folder and its place", tree{"f/10-x/TASK.md": work, "f/10-x/gate": plain}, "", "sentinel-unknown f/10-x/TASK.md"},
		{"flow in a stage", tree{"f/1-x/STAGE.md": work, "f/1-x/FLOW.md": flow}, "", "sentinel-unknown f/1-x/FLOW.md"},
		{"flow keys", tree{"f/FLOW.md": front("tmp: run", "max-depth: 0")}, "", "key-missing f/FLOW.md; key-unknown f/FLOW.md; value-invalid f/FLOW.md"},
		{"description of two lines", tree{"f/FLOW.md": front(`description: "a\nb"`)}, "", "value-invalid f/FLOW.md"},
		{"too deep a descent", tree{"f/FLOW.md": absent, "f/DESCEND.md": front("description: d", "max-depth: 12")}, "", "value-invalid f/DESCEND.md"},
		{"unnumbered", tree{"f/x.md": work, "f/y/STAGE.md": work, "f/1_z.md": work}, "", "number-missing f/1_z.md; number-missing f/x.md; number-missing f/y"},
		{"nameless", tree{"f/1-.md": work}, "", "number-invalid f/1-.md"},
		{"numbered stray", tree{"f/1-x.txt": "x"}, "", "entry-unknown f/1-x.txt"},
		{"a link leaves a flow empty", tree{"f/9-end.md": link}, "", "folder-empty flows/f; symlink f/9-end.md"},
		{"a stray does not", tree{"f/9-end.md": fifo}, "", "entry-unknown f/9-end.md"},
		{"other flows are read", tree{"flows/g/FLOW.md": flow}, "", "folder-empty flows/g"},
		{"huge stage", tree{"f/1-x.md": huge}, "", "value-invalid f/1-x.md"},
		{"absurd nesting", tree{"skills/s/SKILL.md": flow, "skills/s/" + strings.Repeat("d/", 200): ""}, "", "value-invalid skills/s" + strings.Repeat("/d", 127)},
	})
}

func TestStageRules(t *testing.T) {
	stage := func(files tree) tree {
		in := tree{"f/1-x/STAGE.md": work}
		for name, content := range files {
			in["f/1-x/"+name] = content
		}
		return in
	}
	rules := []rule{
		{"comments are no body", stage(tree{"STAGE.md": empty + "<!-- later -->\n"}), "", "body-missing f/1-x/STAGE.md"},
		{"bad frontmatter hides the body", stage(tree{"STAGE.md": front("a: [")}), "", "frontmatter-invalid f/1-x/STAGE.md"},
		{"strays", stage(tree{"schema.yaml": "x", "before/x": script, "1-y.md": work}), "", "entry-unknown f/1-x/1-y.md; entry-unknown f/1-x/before; entry-unknown f/1-x/schema.yaml"},
		{"gate beside gates", stage(tree{"gate.sh": plain, "gate/a": plain}), "", "gate-conflict f/1-x"},
		{"no gates", stage(tree{"gate/README.md": "x"}), "", "folder-empty f/1-x/gate"},
		{"names before modes", stage(tree{"gate/before": plain, "gate/ASSEMBLY.md": empty}), "", "entry-unknown f/1-x/gate/ASSEMBLY.md; entry-unknown f/1-x/gate/before"},
		{"gates that cannot run", stage(tree{"gate/a": plain, "gate/b/": "", "gate/c": " #!/bin/sh", "gate/d": "\x7fELF"}), "", "not-runnable f/1-x/gate/a; not-runnable f/1-x/gate/b; not-runnable f/1-x/gate/c"},
		{"two schemas hide their faults", stage(tree{"schema.json": "{", "schema.md": "x"}), "", "schema-duplicate f/1-x"},
		{"bad template", stage(tree{"schema.md": front("a: colour")}), "", "schema-invalid f/1-x/schema.md"},
		{"missing workdir", stage(tree{"STAGE.md": front("workdir: ./w") + "Go"}), "", "path-missing ./w"},
		{"missing workspace hides it", stage(tree{"STAGE.md": front("workdir: ./w") + "Go"}), "--in=no", "path-missing no"},
		{"another flow's workdir", tree{"flows/g/FLOW.md": flow, "flows/g/1-x.md": front("workdir: w") + "Go"}, "", ""},
		{"program needs no body or row", tree{"f/9-end.md": absent, "f/1-x/STAGE.md": empty, "f/1-x/run.sh": script, config: absent}, "", ""},
		{"program is ours", stage(tree{"run": script}), "--portable", "entry-unknown f/1-x/run"},
		{"two programs", stage(tree{"run": script, "run.sh": plain}), "", "hook-duplicate f/1-x/run.sh"},
		{"program with a checklist", stage(tree{"run": script, "STAGE.md": empty + "# Checklist\n- a"}), "", "value-invalid f/1-x/STAGE.md"},
		{"program cannot answer", tree{"f/1-l/LOOP.md": loop + "Done?", "f/1-l/1-x/STAGE.md": empty, "f/1-l/1-x/run": script}, "", "value-invalid f/1-l/LOOP.md"},
	}
	for _, keys := range []string{"workdir: .", "workdir: ./", "workdir: /tmp", "workdir: a/../b", "timeout: 2147484", "timeout: 1.5", "timeout: '5'", "retries: -1", "intelligence:"} {
		rules = append(rules, rule{keys, tree{"f/1-x.md": front(keys) + "Go"}, "", "value-invalid f/1-x.md"})
	}
	for i, source := range []string{"{", `{"type":7}`, `{"title":"` + "\xff" + `"}`, `{"$ref":"file:///none.json"}`, `{"$schema":"http://json-schema.org/draft-07/schema#"}`, huge} {
		rules = append(rules, rule{fmt.Sprint("schema ", i), stage(tree{"schema.json": source}), "", "schema-invalid f/1-x/schema.json"})
	}
	holdTo(t, rules)
}

func TestContainerRules(t *testing.T) {
	parallel := tree{"f/1-p/PARALLEL.md": empty, "f/1-p/a.md": work}
	chooser := tree{"f/1-c/CHOOSE.md": choose, "f/1-c/a.md": work, "f/1-c/b.md": work}
	wide := parallel
	for i := range 32 {
		wide = wide.with(tree{fmt.Sprintf("f/1-p/b%d.md", i): work})
	}
	holdTo(t, []rule{
		{"parallel body", parallel.with(tree{"f/1-p/PARALLEL.md": work}), "", "body-unexpected f/1-p/PARALLEL.md"},
		{"too many at once", wide, "", "value-invalid f/1-p/PARALLEL.md"},
		{"many, a few at once", wide.with(tree{"f/1-p/PARALLEL.md": front("width: 4")}), "", ""},
		{"skills are no branch", parallel.with(tree{"f/1-p/a.md": absent, "f/1-p/skills/s/SKILL.md": flow}), "", "folder-empty f/1-p"},
		{"checks count as contents", tree{"f/1-l/LOOP.md": loop, "f/1-l/schema.json": "{", "f/1-l/gate/a": plain}, "", "container-check f/1-l/gate; container-check f/1-l/schema.json"},
		{"loop checklist", tree{"f/1-l/LOOP.md": loop + "# Checklist\n- a", "f/1-l/1-a.md": work}, "", "container-check f/1-l/LOOP.md"},
		{"no repeats", tree{"f/1-l/LOOP.md": front("repeat: 0"), "f/1-l/1-a.md": work}, "", "value-invalid f/1-l/LOOP.md"},
		{"empty branch", parallel.with(tree{"f/1-p/b/": ""}), "", "folder-empty f/1-p/b"},
		{"subflows in a container", parallel.with(tree{"f/1-p/subflows/w/FLOW.md": flow}), "", "entry-unknown f/1-p/subflows"},
		{"parallel branch", parallel.with(tree{"f/1-p/b/PARALLEL.md": empty, "f/1-p/b/x.md": work}), "", "tail-container f/1-p/b"},
		{"branch ends in a container", parallel.with(tree{"f/1-p/b/1-l/LOOP.md": loop, "f/1-p/b/1-l/1-x.md": work}), "", "tail-container f/1-p/b/1-l"},
		{"branches of one name", parallel.with(tree{"f/1-p/a/STAGE.md": work}), "", "input-collision f/1-p/a.md"},
		{"unlisted", chooser.with(tree{"f/1-c/c.md": work}), "", "alternative-mismatch f/1-c/c.md"},
		{"stray in a choice", chooser.with(tree{"f/1-c/c.txt": "x"}), "", "entry-unknown f/1-c/c.txt"},
		{"numbered alternative", chooser.with(tree{"f/1-c/a.md": absent, "f/1-c/1-a.md": work}), "", "branch-numbered f/1-c/1-a.md"},
		{"collision ignores the extension", tree{"f/1-a/STAGE.md": work, "f/1-a/schema.json": "{}", "f/2-l/LOOP.md": loop, "f/2-l/1-b/STAGE.md": work, "f/2-l/2-a.md": work}, "", "input-collision f/2-l/1-b/STAGE.md"},
		{"collision with an alternative", chooser.with(tree{"f/2-l/LOOP.md": loop, "f/2-l/1-b.md": work}), "", "input-collision f/2-l/1-b.md"},
		{"collision with the request", tree{"f/1-l/LOOP.md": loop, "f/1-l/1-request.md": work}, "", "input-collision f/1-l/1-request.md"},
		{"loop in a looped stage's subflow", tree{
			"f/1-l/LOOP.md": loop, "f/1-l/1-a/STAGE.md": work, "f/1-l/1-a/subflows/w/FLOW.md": flow,
			"f/1-l/1-a/subflows/w/1-l/LOOP.md": loop, "f/1-l/1-a/subflows/w/1-l/1-x.md": work, "f/1-l/1-a/subflows/w/2-y.md": work,
		}, "", ""},
	})
}

func TestFanoutRules(t *testing.T) {
	const file, dir = "f/2-each/FANOUT.md", "f/2-each"
	sound := fan("width: 2", "max-items: 8")
	selfish := tree{"f/FLOW.md": absent, "f/DESCEND.md": front("description: d", "max-depth: 2")}
	holdTo(t, []rule{
		{"public", sound, "--portable", ""},
		{"larger", fan("width: 4096", "max-items: 100000", "min-items: 0", "max-failed: 3"), "", ""},
		{"larger is ours", fan("width: 2", "max-items: 33"), "--portable", "value-invalid " + file},
		{"our keys", fan("width: 2", "max-items: 8", "max-failed: x"), "--portable", "key-unknown " + file},
		{"too large", fan("width: 2", "max-items: 100001"), "", "value-invalid " + file},
		{"wider than its items", fan("width: 9", "max-items: 8"), "", "value-invalid " + file},
		{"minimum over maximum", fan("width: 2", "max-items: 8", "min-items: 9"), "", "value-invalid " + file},
		{"missing key", fan("width: 2"), "", "key-missing " + file},
		{"no options", fan("width: 2", "max-items: 8", "timeout: 0"), "", "key-unknown " + file},
		{"body", sound.with(tree{file: sound[file] + "Go"}), "", "body-unexpected " + file},
		{"contents", sound.with(tree{dir + "/1-x.md": work, dir + "/gate": script}), "", "container-check f/2-each/gate; entry-unknown f/2-each/1-x.md"},
		{"no schema before", sound.with(tree{"f/1-list/schema.json": absent}), "", "value-invalid " + dir},
		{"first", sound.with(tree{"f/1-list/schema.json": absent, "f/1-list/STAGE.md": absent}), "", "value-invalid " + dir},
		{"broken neighbour", sound.with(tree{"f/1-list/STAGE.md": absent}), "", "sentinel-missing f/1-list"},
		{"container after", sound.with(tree{"f/3-l/LOOP.md": loop, "f/3-l/1-x.md": work}), "", "value-invalid " + dir},
		{"unknown subflow", sound.with(tree{"subflows/w/FLOW.md": absent, "subflows/w/1-do.md": absent}), "", "value-invalid " + dir},
		{"broken subflow", sound.with(tree{"subflows/w/FLOW.md": absent}), "", "sentinel-missing subflows/w"},
		{"in a subflow", sound.with(tree{"subflows/w/2-x/FANOUT.md": empty}), "", "sentinel-unknown subflows/w/2-x"},
		{"in a container", tree{"f/1-p/PARALLEL.md": empty, "f/1-p/a/FANOUT.md": empty}, "", "sentinel-unknown f/1-p/a"},
		{"itself, with no way out", sound.with(selfish).with(tree{file: front("items: j", "subflow: f", "width: 1", "max-items: 1")}), "", "value-invalid " + dir},
		{"itself, until the list is empty", sound.with(selfish).with(tree{file: front("items: j", "subflow: f", "width: 1", "max-items: 1", "min-items: 0")}), "", ""},
	})
}

func TestInvocationRules(t *testing.T) {
	slot := func(name string) tree { return tree{"ASSEMBLY.md": front("slots:", "  "+name+": d")} }
	helper := tree{"subflows/w/FLOW.md": flow, "subflows/w/1-do.md": work}
	needy := tree{"f/9-end.md": front("intelligence: big") + "Go"}
	onlyQuick := tree{config: "intelligences: {quick: {model: q, reasoning: low}}"}
	const installed = "../home/assemblies/t/"
	holdTo(t, []rule{
		{"unknown flow", nil, "./a/g", "flow-unknown flows/g"},
		{"unknown path", nil, "./b/f --kb=x", "assembly-unknown ./b/f"},
		{"a name is never a local folder", nil, "a/f", "assembly-unknown a/f"},
		{"a name stays in the home", nil, "x/../../../a/f", "assembly-unknown x/../../../a/f"},
		{"two readings", tree{installed + "ASSEMBLY.md": empty, installed + "flows/b/": "", installed + "b/ASSEMBLY.md": empty}, "t/b", "request-invalid t/b"},
		{"nested name", tree{installed + "b/ASSEMBLY.md": empty, installed + "b/flows/": ""}, "t/b/", ""},
		{"flag values", nil, "--timeout=0 --retries=x --local-context=no --intelligence=", "value-invalid --intelligence; value-invalid --local-context; value-invalid --retries; value-invalid --timeout"},
		{"missing task", nil, "@no.md", "path-missing no.md"},
		{"huge task", tree{"../t.md": huge}, "@t.md", "request-invalid t.md"},
		{"task that grows too large", tree{"../t.md": strings.Repeat("\xff.", 1<<20+1)}, "@t.md", "request-invalid t.md"},
		{"largest task", tree{"../t.md": strings.Repeat("x", assembly.MaxRequestBytes)}, "@t.md", ""},
		{"exported slot", slot("path"), "--path=no", "slot-reserved ASSEMBLY.md"},
		{"slot that is an option", slot("timeout"), "", "slot-reserved ASSEMBLY.md"},
		{"slot that no run could supply", slot("script"), "", "slot-reserved ASSEMBLY.md"},
		{"slot with a retired name", slot("model"), "--model=a", ""},
		{"undescribed slot", tree{"ASSEMBLY.md": front("slots: {kb: }")}, "", "value-invalid ASSEMBLY.md"},
		{"home and tree together", tree{config: table + "timeout: 0", "f/1-x.md": empty}, "", "body-missing f/1-x.md; value-invalid home/config.yaml"},
		{"no loose intelligence", tree{config: table + "intelligence: quick"}, "", "key-unknown home/config.yaml"},
		{"unreadable home", tree{config: "a: ["}, "", "frontmatter-invalid home/config.yaml; intelligence-unresolved f/9-end.md"},
		{"config as a FIFO", tree{config: fifo}, "--scripted", "path-missing home/config.yaml"},
		{"another broken row", needy.with(tree{config: table + "  big: {model: m}"}), "", "key-missing home/config.yaml"},
		{"row with an extra key", tree{config: "intelligences: {default: {model: m, reasoning: low, x: 1}}"}, "", "key-unknown home/config.yaml"},
		{"config that names its YAML version", tree{config: "%YAML 1.2\n---\n" + table}, "", ""},
		{"tree fault hides resolution", needy.with(tree{"x": "x"}), "", "entry-unknown x"},
		{"unknown flag hides resolution", needy, "--x=1", "key-unknown --x"},
		{"scripted needs no row", needy, "--scripted", ""},
		{"child has no command rung", helper.with(onlyQuick), "--intelligence=quick", "intelligence-unresolved subflows/w/1-do.md"},
		{"nor has a self-call", onlyQuick.with(tree{"f/FLOW.md": absent, "f/DESCEND.md": front("description: d", "max-depth: 2")}), "--intelligence=quick", "intelligence-unresolved f/9-end.md"},
		{"assembly agent", onlyQuick.with(tree{"f/FLOW.md": front("description: d", "intelligence: quick")}), "./a", "intelligence-unresolved ASSEMBLY.md"},
		{"chooser", tree{"f/1-c/CHOOSE.md": choose, "f/1-c/a.md": work, "f/1-c/b.md": work, config: absent}, "",
			"intelligence-unresolved f/1-c/CHOOSE.md; intelligence-unresolved f/1-c/a.md; intelligence-unresolved f/1-c/b.md; intelligence-unresolved f/9-end.md"},
		{"a named flow may share a subflow's name", tree{"subflows/f/FLOW.md": flow, "subflows/f/1-x.md": work}, "", ""},
	})
}

func TestMessagesGiveTheMend(t *testing.T) {
	for _, r := range []rule{
		{"key", tree{"f/1-x.md": front("retries: 1", "timout: 5") + "Go"}, "", "Line 3: Remove the unknown key timout. Did you mean timeout?"},
		{"flag", nil, "--retires=1", "Did you mean --retries?"},
		{"slot", tree{"ASSEMBLY.md": front("slots: {notes: d}")}, "--note=.", "Did you mean --notes?"},
		{"flow", tree{"flows/change/FLOW.md": flow, "flows/change/1-x.md": work}, "./a/chnage", "Did you mean change?"},
		{"assembly", tree{"../home/assemblies/review/": ""}, "reveiw/f", "Did you mean review?"},
		{"flow's folder", nil, "./a/flows/f/", "Write ./a/f."},
		{"number", tree{"f/02_x.md": work}, "", "as in 02-x.md,"},
		{"no number", tree{"f/2fa.md": work}, "", "as in 01-2fa.md,"},
		{"~ in a task", nil, "@~/t.md", "No shell expanded the ~"},
		{"~ in a slot", tree{"ASSEMBLY.md": front("slots: {notes: d}")}, "--notes=~/n", "No shell expanded the ~"},
		{"local folder", nil, "a/f", "write ./a/f."},
		{"intelligence", nil, "--intelligence=quik", "Did you mean quick?"},
		{"config that does not parse", tree{config: "intelligences:\n\tdefault:"}, "", "intelligence-unresolved: Mend the fault in home/config.yaml"},
		{"broken default row", tree{config: "intelligences: {default: {model: m}}"}, "", "intelligence-unresolved: Mend the fault in home/config.yaml"},
		{"merge key", tree{config: "intelligences: {a: &a {model: m, reasoning: low}, default: {<<: *a}}"}, "", "YAML 1.2 has no merge key"},
		{"sentinel", tree{"f/1-x/PARALEL.md": empty}, "", "Did you mean PARALLEL.md?"},
		{"hook", tree{"f/1-x/STAGE.md": work, "f/1-x/sucess.sh": script}, "", "Did you mean success.sh?"},
		{"alternative", tree{"f/1-c/CHOOSE.md": empty + "- `a`\n- `pach`", "f/1-c/a.md": work, "f/1-c/patch.md": work}, "", "Did you mean patch?"},
		{"CR", tree{"f/1-x/STAGE.md": work, "f/1-x/gate": "#!/bin/sh\r\n"}, "", "carriage return (CR)"},
		{"BOM", tree{"f/1-x/STAGE.md": work, "f/1-x/gate": "\xef\xbb\xbf#!/bin/sh\n"}, "", "byte-order mark"},
		{"limit", tree{"f/1-x.md": huge}, "", "1 GiB, over the limit of 4 MiB"},
		{"inert", tree{"\x1b[2J": "x"}, "", `\x1b[2J: entry-unknown`},
	} {
		if _, refusals := assembly.Read(typed(lay(t, r.changes), r.words)); !strings.Contains(refusals.Error(), r.want) {
			t.Errorf("%s: got %q, want %q", r.name, refusals.Error(), r.want)
		}
	}
}
