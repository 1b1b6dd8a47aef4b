package assembly_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"bot/assembly"
)

func rowOf(t *testing.T, plan *assembly.Plan, id string) assembly.Row {
	t.Helper()
	rows := plan.Rows()
	i := slices.IndexFunc(rows, func(row assembly.Row) bool { return row.Stage == id })
	if i < 0 {
		t.Fatalf("no row for %s", id)
	}
	return rows[i]
}

func stageOf(t *testing.T, plan *assembly.Plan, id string) *assembly.Stage {
	t.Helper()
	stage, ok := rowOf(t, plan, id).Node.(*assembly.Stage)
	if !ok {
		t.Fatalf("%s is no stage", id)
	}
	return stage
}

func dirsOf(flows []*assembly.Flow) string {
	var dirs []string
	for _, flow := range flows {
		dirs = append(dirs, flow.Dir)
	}
	return strings.Join(dirs, " ")
}

func TestOptionsTakeTheNearestRung(t *testing.T) {
	plan := read(t, tree{
		config:              table + "timeout: 1\nretries: 1\nlocal-context: use\n",
		"ASSEMBLY.md":       front("timeout: 2"),
		"f/FLOW.md":         front("description: d", "retries: 3"),
		"f/1-p/PARALLEL.md": front("timeout: 4", "intelligence: quick"),
		"f/1-p/l/LOOP.md":   front("repeat: 1", "timeout: 5"),
		"f/1-p/l/1-x.md":    front("retries: 0") + "Go",
		"../t.json":         front("timeout: 7", "retries: 7") + "Do <!-- not -->it",
	}, "@t.json --timeout=8")
	spell := func(id string, root bool) string {
		return fmt.Sprint(slices.Collect(stageOf(t, plan, id).Options(root).All()))
	}
	equal(t, spell("1-p/l/1-x", false), "[{intelligence quick container} {model q container} {reasoning off container} {timeout 5 container} {retries 0 stage} {local-context use home}]")
	equal(t, spell("9-end", false), "[{intelligence default home} {provider p home} {model m home} {reasoning low home} {timeout 2 assembly} {retries 3 flow} {local-context use home}]")
	equal(t, spell("9-end", true), "[{intelligence default home} {provider p home} {model m home} {reasoning low home} {timeout 8 command} {retries 7 task} {local-context use home}]")
	equal(t, string(plan.Task.Body)+plan.Task.Ext, "Do it.json")
	equal(t, stageOf(t, plan, "1-p/l/1-x").Place, assembly.Place{Kind: "LOOP", Name: "l", Step: 1, Steps: 2})
}

func TestSkillsTakeTheNarrowestScope(t *testing.T) {
	plan := read(t, tree{
		"skills/a/SKILL.md": flow, "skills/a/ref/x": "x", "skills/a-b/SKILL.md": flow, "skills/b/SKILL.md": flow,
		"f/skills/b/SKILL.md": flow, "f/skills/c/SKILL.md": flow,
		"f/1-c/CHOOSE.md": choose, "f/1-c/skills/c/SKILL.md": flow, "f/1-c/skills/d/SKILL.md": flow,
		"f/1-c/b.md": work, "f/1-c/a/STAGE.md": work, "f/1-c/a/skills/d/SKILL.md": flow,
		"f/subflows/w/FLOW.md": flow, "f/subflows/w/1-do.md": work,
	}, "")
	seen := map[string]string{}
	for agent := range plan.Agents() {
		for _, skill := range agent.Skills {
			seen[agent.ID] += fmt.Sprintf("%s:%s:%d ", skill.Name, skill.Source, len(skill.Files))
		}
	}
	const root = "a:assembly-root:2 a-b:assembly-root:1 "
	equal(t, seen["1-c"], root+"b:flow-local:1 c:flow-local:1 ")
	equal(t, seen["1-c/a"], root+"b:flow-local:1 c:container-local:1 d:stage-local:1 ")
	equal(t, seen["1-do"], root+"b:assembly-root:1 ")
	equal(t, stageOf(t, plan, "1-c/b").Place, assembly.Place{Kind: "CHOOSE", Name: "c", Branch: "b", Step: 1, Steps: 2})
}

func subflow(dir string) tree { return tree{dir + "/FLOW.md": flow, dir + "/1-do.md": work} }

func TestSubflowScopes(t *testing.T) {
	plan := read(t, tree{"f/FLOW.md": absent, "f/DESCEND.md": front("description: d", "max-depth: 2"), "f/1-x/STAGE.md": work}.
		with(subflow("subflows/f")).with(subflow("subflows/v")).with(subflow("subflows/w")).
		with(subflow("f/1-x/subflows/w")).with(subflow("flows/g")), "")
	first, last := stageOf(t, plan, "1-x"), stageOf(t, plan, "9-end")
	second := assembly.RootDepth.Call(plan.Entry, plan.Entry)
	equal(t, dirsOf(plan.Flows), "flows/f flows/f/1-x/subflows/w subflows/f subflows/v subflows/w")
	equal(t, dirsOf(first.Subflows(assembly.RootDepth)), "flows/f subflows/v flows/f/1-x/subflows/w")
	equal(t, dirsOf(last.Subflows(second)), "subflows/f subflows/v subflows/w")
	equal(t, dirsOf(last.Subflows(assembly.Depth{Chain: assembly.MaxChain, Self: 1})), "")
	inV, _ := plan.Flows[3].Steps[0].(*assembly.Stage)
	equal(t, dirsOf(inV.Subflows(second.Call(plan.Entry, plan.Flows[3]))), "subflows/f subflows/w")
	equal(t, second.Number(), 2)
	equal(t, assembly.RootDepth.Call(plan.Entry, plan.Flows[3]).Number(), 1)
}

func TestReachEndsAtTheTenthCall(t *testing.T) {
	changes, dir := tree{}, "flows/f"
	for range 12 {
		dir += "/subflows/w"
		changes = changes.with(subflow(dir))
	}
	equal(t, len(read(t, changes, "").Flows), 1+assembly.MaxChain)
}

func TestProgramsReachOnlyWhatTheyFanOutTo(t *testing.T) {
	plan := read(t, fan("width: 1", "max-items: 1", "max-failed: 1").with(subflow("subflows/idle")).with(tree{
		"f/1-list/run": script, "f/1-list/gate/b": script, "f/1-list/gate/a.sh": script, "f/1-list/success": script, "f/1-list/failure": script,
		"f/9-end.md": absent, "f/9-end/STAGE.md": empty, "f/9-end/run": script,
		"subflows/w/1-do.md": absent, "subflows/w/1-do/STAGE.md": empty, "subflows/w/1-do/run": script,
	}), "")
	equal(t, dirsOf(plan.Flows), "flows/f subflows/w")
	row, err := json.Marshal(rowOf(t, plan, "1-list"))
	must(t, err)
	equal(t, string(row), `{"stage":"1-list","flow":"flows/f","type":"STAGE","input":["request.txt"],"output":"list.json",`+
		`"files":["STAGE.md","run","schema.json","gate/a.sh","gate/b","failure","success"],`+
		`"options":{"timeout":{"value":3600,"from":"default"},"retries":{"value":2,"from":"default"},"local-context":{"value":"ignore","from":"default"}}}`)
	equal(t, fmt.Sprint(rowOf(t, plan, "9-end").Input), "[<item>.txt _failed.json]")
	fanout, _ := plan.Entry.Steps[1].(*assembly.Fanout)
	equal(t, fanout.Extended, true)
}

func TestResultsLeaveUnderTheirBranchName(t *testing.T) {
	plan := read(t, tree{
		"f/1-p/PARALLEL.md": empty,
		"f/1-p/x/CHOOSE.md": choose, "f/1-p/x/a.md": work, "f/1-p/x/b/STAGE.md": work, "f/1-p/x/b/schema.json": "{}",
		"f/1-p/x-y/LOOP.md": loop, "f/1-p/x-y/1-z/STAGE.md": work, "f/1-p/x-y/1-z/schema.md": front("k: str"),
	}, "")
	row := rowOf(t, plan, "9-end")
	equal(t, fmt.Sprint(row.Input, row.PossibleInputs), "[x.txt x-y.md] [x.txt x.json x-y.md]")
}

func TestEqualSchemasAreCompiledOnce(t *testing.T) {
	plan := read(t, tree{"f/1-a/STAGE.md": work, "f/1-a/schema.json": "{}", "f/2-b/STAGE.md": work, "f/2-b/schema.json": "{}"}, "")
	equal(t, stageOf(t, plan, "1-a").Schema, stageOf(t, plan, "2-b").Schema)
}

func TestSlots(t *testing.T) {
	inv := typed(lay(t, tree{"ASSEMBLY.md": front("slots: {width: how wide, kb: the facts}")}), "--width=a --kb=/")
	equal(t, fmt.Sprint(assembly.DeclaredSlots(inv)), "[width kb]")
	plan, refusals := assembly.Read(inv)
	equal(t, faultsOf(refusals), "")
	equal(t, fmt.Sprint(plan.Slots), "[{kb KB the facts /} {width WIDTH how wide "+inv.CallerDir+"/a}]")
}

func TestHashAndCapture(t *testing.T) {
	manifest, bulky := front("folders: [data]"), strings.Repeat("x", 200_000)
	plan := read(t, tree{
		"ASSEMBLY.md": manifest, "data/x": "x", ".hidden": "x", "README.md": bulky,
		"f/9-end.md": absent, "f/9-end/STAGE.md": work, "f/9-end/gate": script,
	}, "")
	sum := func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }
	equal(t, plan.Hash, sum("ASSEMBLY.md:"+sum(manifest)+"\nREADME.md:"+sum(bulky)+"\nflows/f/9-end/STAGE.md:"+sum(work)+
		"\nflows/f/9-end/gate:"+sum(script)+":x\nflows/f/FLOW.md:"+sum(flow)))

	dst := t.TempDir() + "/assembly"
	must(t, plan.Capture(dst))
	copied, refusals := assembly.Read(assembly.Invocation{Target: dst, CallerDir: "/", Scripted: true})
	equal(t, faultsOf(refusals), "")
	equal(t, copied.Hash, plan.Hash)
	for _, file := range plan.Files {
		info, err := os.Stat(dst + "/" + file.Path)
		must(t, err)
		equal(t, info.Mode()&0o222, 0)
	}

	must(t, put(plan.Dir+"/flows/f/9-end/gate", script+"exit 1\n"))
	if err := plan.Capture(t.TempDir()); !errors.Is(err, assembly.ErrChanged) || !strings.Contains(err.Error(), "flows/f/9-end/gate") {
		t.Errorf("capturing an edited file: %v", err)
	}
}

// FuzzRead lays out a tree from a small vocabulary. Whatever comes of it, a
// plan must be whole enough to list.
func FuzzRead(f *testing.F) {
	folders := []string{"1-a/", "2-b/", "a/", "b/", "subflows/w/", "skills/s/", "gate/", "../"}
	files := [][2]string{
		{"1-a.md", work}, {"3-b.md", work}, {"a.md", work}, {"b.md", work}, {"STAGE.md", work}, {"LOOP.md", loop},
		{"CHOOSE.md", choose}, {"PARALLEL.md", empty}, {"FLOW.md", flow}, {"SKILL.md", flow}, {"schema.json", "{}"}, {"run", script},
		{"FANOUT.md", front("items: j", "subflow: w", "width: 1", "max-items: 1")}, {"x.txt", "x"}, {"1-a.md", link}, {"gate.sh", script},
	}
	f.Add([]byte{0, 12, 18, 7, 1, 20, 7, 4, 16, 8})
	f.Add([]byte{0, 14, 10, 11, 7, 1, 13, 8})
	f.Fuzz(func(t *testing.T, choices []byte) {
		changes, at := tree{}, []string{"f/"}
		for _, c := range choices[:min(len(choices), 40)] {
			switch i := int(c) % (len(folders) + len(files)); {
			case i >= len(folders):
				changes[strings.Join(at, "")+files[i-len(folders)][0]] = files[i-len(folders)][1]
			case folders[i] == "../":
				at = at[:max(len(at)-1, 1)]
			default:
				at = append(at, folders[i])
			}
		}
		plan, refusals := assembly.Read(lay(t, changes))
		if (plan == nil) == (refusals == nil) || plan != nil && len(plan.Rows()) < 2 {
			t.Fatalf("%v gave %v and %v", changes, plan, refusals)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	shapes := map[string]func(i int) tree{
		"stages":   func(i int) tree { return tree{fmt.Sprintf("f/%d-s.md", i+10): front("retries: 1") + "Work."} },
		"subflows": func(i int) tree { return subflow(fmt.Sprint("subflows/w", i)) },
	}
	for name, shape := range shapes {
		for _, size := range []int{20, 1000, 5000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				changes := tree{}
				for i := range size {
					maps.Copy(changes, shape(i))
				}
				inv := lay(b, changes)
				b.ReportAllocs()
				for b.Loop() {
					if plan, refusals := assembly.Read(inv); refusals != nil || len(plan.Rows()) < size {
						b.Fatal(refusals)
					}
				}
			})
		}
	}
}

func TestAPlanIsSerialOnlyIfNothingCanWorkBesideAStage(t *testing.T) {
	for name, c := range map[string]struct {
		changes tree
		serial  bool
	}{
		"a loop":             {tree{"f/1-l/LOOP.md": loop, "f/1-l/1-x.md": work}, true},
		"a FANOUT":           {fan("width: 2", "max-items: 2"), false},
		"a nested PARALLEL":  {tree{"f/1-l/LOOP.md": loop, "f/1-l/1-p/PARALLEL.md": empty, "f/1-l/1-p/a.md": work, "f/1-l/1-p/b.md": work, "f/1-l/2-x.md": work}, false},
		"a subflow in scope": {tree{"subflows/w/FLOW.md": flow, "subflows/w/1-do.md": work}, false},
		"a flow that recurs": {tree{"f/FLOW.md": absent, "f/DESCEND.md": front("description: d", "max-depth: 2")}, false},
	} {
		if got := read(t, c.changes, "").Serial(); got != c.serial {
			t.Errorf("%s: Serial = %v", name, got)
		}
	}
}

func TestAShareHoldsTheSubflowThatADescendHides(t *testing.T) {
	descend := subflow("subflows/f").with(tree{"f/FLOW.md": absent, "f/DESCEND.md": front("description: d", "max-depth: 3")})
	fansOut := descend.with(tree{
		"f/1-list/STAGE.md": empty, "f/1-list/run": script, "f/1-list/schema.json": "{}",
		"f/2-each/FANOUT.md": front("items: jobs", "subflow: f", "width: 1", "max-items: 1"),
		"f/9-end.md":         absent, "f/9-end/STAGE.md": empty, "f/9-end/run": script,
	})
	for share, changes := range map[assembly.Share]tree{assembly.AllButItems: descend, assembly.OnlyItems: fansOut} {
		inv := lay(t, changes)
		inv.Share = share
		plan, refusals := assembly.Read(inv)
		if refusals != nil {
			t.Fatal(refusals)
		}
		resolved := false
		for agent := range plan.Agents() {
			resolved = resolved || strings.HasPrefix(agent.Document, "subflows/f/")
		}
		if !resolved || plan.ItemFlow("subflows/f") == nil {
			t.Errorf("share %d leaves out what runs at max-depth", share)
		}
	}
}
