package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// generated is a random valid assembly, and turns in which every stage reports
// what it sees.
type generated struct {
	*rand.Rand
	files      map[string]string
	turns      []string
	invocation string
	names      int
	callable   bool // the flow being written may call the subflow
}

func generateAssembly(seed uint64) *generated {
	g := &generated{Rand: rand.New(rand.NewPCG(seed, 1)), files: map[string]string{"inner/.keep": ""}}
	g.files["task.md"] = g.frontmatter("") + "Go.\n"
	g.invocation = "./a/f " + g.oneOf("go", "@task.md") + g.oneOf("", " --timeout 77", " --intelligence deep")
	g.scope("", "ASSEMBLY.md", "", "")
	g.scope("subflows/one/", "FLOW.md", "description: One\n", "")
	g.sequence("subflows/one/", 0, 1, false, "s")
	g.callable = true
	g.scope("flows/f/", "FLOW.md", "description: F\n", "")
	next := g.sequence("flows/f/", 0, 3, false, "s")
	if g.IntN(2) == 0 {
		g.agent(fmt.Sprintf("flows/f/%d-list/STAGE.md", next+1))
		g.files[fmt.Sprintf("a/flows/f/%d-list/schema.json", next+1)] = "{}"
		g.files[fmt.Sprintf("a/flows/f/%d-each/FANOUT.md", next+2)] = "---\nitems: jobs\nsubflow: one\nwidth: 2\nmax-items: 2\n---\n"
		g.sequence("flows/f/", next+2, 0, false, "s")
	}
	return g
}

func (g *generated) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generated) name(prefix string) string {
	g.names++
	return prefix + strconv.Itoa(g.names)
}

func (g *generated) frontmatter(keys string) string {
	return "---\n" + keys + g.oneOf("", "", "timeout: "+strconv.Itoa(60+g.IntN(9))+"\n", "retries: 1\n", "intelligence: deep\n", "local-context: announce\n") + "---\n"
}

// scope writes a folder's sentinel, and sometimes gives it a skill.
func (g *generated) scope(dir, sentinel, keys, body string) {
	g.files["a/"+dir+sentinel] = g.frontmatter(keys) + body
	if g.IntN(3) == 0 {
		g.files["a/"+dir+"skills/"+g.oneOf("x", "y", "z")+"/SKILL.md"] = "---\ndescription: A skill\n---\n"
	}
}

// sequence writes steps numbered upwards from after, and returns the last number.
// Its closing stage's name starts with last.
func (g *generated) sequence(dir string, after, depth int, inLoop bool, last string) int {
	for range g.IntN(3) {
		after += 1 + g.IntN(9)
		g.node(fmt.Sprintf("%s%d-%s", dir, after, g.name("s")), depth, inLoop, true)
	}
	g.stage(fmt.Sprintf("%s%d-%s", dir, after+1, g.name(last)))
	return after + 1
}

func (g *generated) node(dir string, depth int, inLoop, mayBeParallel bool) {
	switch kind := g.IntN(4); {
	case depth > 0 && kind == 0 && !inLoop:
		g.scope(dir+"/", "LOOP.md", "repeat: "+g.oneOf("1", "2")+"\n", "")
		g.sequence(dir+"/", 0, depth-1, true, "last")
	case depth > 0 && kind == 1:
		names := g.branches(dir, depth, inLoop)
		g.scope(dir+"/", "CHOOSE.md", "", "- `"+strings.Join(names, "`\n- `")+"`\n")
		g.turns = append(g.turns, "["+dir+"/CHOOSE.md]", `select {"name": "`+g.oneOf(names...)+`", "reason": "chance"}`)
	case depth > 0 && kind == 2 && mayBeParallel:
		g.branches(dir, depth, inLoop)
		g.scope(dir+"/", "PARALLEL.md", g.oneOf("", "width: 1\n"), "")
	default:
		g.stage(dir)
	}
}

func (g *generated) branches(dir string, depth int, inLoop bool) (names []string) {
	for range 2 + g.IntN(2) {
		name := g.name("b")
		if names = append(names, name); g.IntN(3) == 0 {
			g.sequence(dir+"/"+name+"/", 0, depth-1, inLoop, "s")
		} else {
			g.node(dir+"/"+name, depth-1, inLoop, false)
		}
	}
	return names
}

func (g *generated) stage(dir string) {
	if g.IntN(2) == 0 {
		g.agent(dir + ".md")
		return
	}
	g.scope(dir+"/", "STAGE.md", "", "")
	g.agent(dir + "/STAGE.md")
	if g.IntN(2) == 0 {
		g.files["a/"+dir+"/schema.json"] = "{}"
	}
}

func (g *generated) agent(document string) {
	g.files["a/"+document] = g.frontmatter(g.oneOf("", "", "workdir: inner\n")) + "Look around.\n"
	g.turns = append(g.turns, "["+document+"]")
	if g.callable && g.IntN(8) == 0 {
		g.turns = append(g.turns, `subflow {"calls": [{"flow": "one", "input": "x"}]}`)
	}
	g.turns = append(g.turns, `bash shopt -s nullglob; here=$PWD; cd "$INPUT"; input=(*); cd "$SKILLS"; skills=(*); `+
		`printf '{"input":"%s","skills":"%s","pwd":"%s","jobs":[{"id":"item1","input":{}},{"id":"item2","input":{}}]}' "${input[*]}" "${skills[*]}" "$here" >"$OUTPUT"`,
		"say done")
}
