package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bot/soak/model"
	"bot/soak/rig"
)

// job is an assembly, and what a run of it must come to.
type job struct {
	files    rig.Files
	answer   string
	requests int
}

const (
	flow     = "flows/main/"
	greeting = `{"ok":1}`
)

func newJob(answer string) job {
	return job{answer: answer, files: rig.Files{
		"ASSEMBLY.md":    rig.Document("A benchmark.\n"),
		flow + "FLOW.md": rig.Document("", "description: A benchmark"),
	}}
}

// agent writes a stage that plays steps, and returns the requests that it makes
// if the model then stops.
func (j job) agent(dir string, steps ...model.Step) (requests int) {
	j.files[dir+"/STAGE.md"] = rig.Document(model.Script(steps...))
	for _, step := range steps {
		requests += max(step.Times, 1)
	}
	return requests + 1
}

func (j job) program(dir string, commands ...string) {
	j.files[dir+"/STAGE.md"] = rig.Document("")
	j.files[dir+"/run"] = rig.Shell(commands...)
}

func (j job) subflow(name string) (firstStage string) {
	j.files["subflows/"+name+"/FLOW.md"] = rig.Document("", "description: Does one "+name)
	return "subflows/" + name + "/01-do"
}

func greet() []model.Step {
	return []model.Step{{Reply: model.Bash("echo '" + greeting + `' >"$OUTPUT"`)}, {Reply: model.Read("$OUTPUT")}}
}

// A stage writes itself into dir and returns the requests that it makes.
type stage func(j job, dir string) (requests int)

func session(j job, dir string) int { return j.agent(dir, greet()...) }

func trickling(j job, dir string) int {
	return j.agent(dir, append(greet(), model.Step{Reply: model.Reply{Say: strings.Repeat("abc ", 2000), Deltas: 2000}})...) - 1
}

func checked(j job, dir string) int {
	j.files[dir+"/schema.json"] = `{"type":"object","required":["ok"],"properties":{"ok":{"type":"integer"}}}`
	j.files[dir+"/gate"] = rig.Shell(`test -s "$1"`)
	for i := range 50 {
		j.files[fmt.Sprintf("%s/skills/skill-%02d/SKILL.md", dir, i)] = rig.Document(strings.Repeat("Some advice.\n", 150), "description: Use when it fits")
	}
	return session(j, dir)
}

func sleeping(j job, dir string) int {
	return j.agent(dir, model.Step{Reply: model.Bash("sleep 300 & printf . >>asleep; sleep 300")})
}

func chain(stages int) job {
	j := newJob(greeting)
	for i := range stages {
		j.requests += session(j, fmt.Sprintf("%s%d-step%[2]d", flow, i+1))
	}
	return j
}

// fan lists and joins with programs, so that every request is an item's.
func fan(width int, item stage) func(int) job {
	return func(items int) job {
		j := newJob(strconv.Itoa(items))
		j.program(flow+"01-list", fmt.Sprintf(
			`{ printf '{"items":['; seq -s, -f '{"id":"n%%06.0f","input":{}}' %d; echo ']}'; } >"$OUTPUT"`, items))
		j.files[flow+"01-list/schema.json"] = `{"type":"object"}`
		j.files[flow+"02-each/FANOUT.md"] = rig.Document("", "items: items", "subflow: item", fmt.Sprint("width: ", min(width, items)), fmt.Sprint("max-items: ", items))
		j.program(flow+"03-join", `ls -f "$INPUT" | grep -c ^n >"$OUTPUT"`, `exit "${JOIN_EXIT:-0}"`)
		j.requests = items * item(j, j.subflow("item"))
		return j
	}
}

func longSession(reads int) job {
	j := newJob(greeting)
	j.requests = j.agent(flow+"01-read",
		model.Step{Reply: model.Write("page", strings.Repeat(strings.Repeat("x", 63)+"\n", 64))},
		model.Step{Reply: model.Read("page"), Times: reads},
		model.Step{Reply: model.Write("$OUTPUT", greeting)})
	return j
}

func parallels(sessions int) job {
	const branches = 32
	j := newJob("joined")
	for i := range sessions {
		dir := fmt.Sprintf("%s%d-group%[2]d/", flow, i/branches+1)
		j.files[dir+"PARALLEL.md"] = rig.Document("")
		j.requests += session(j, fmt.Sprint(dir, "branch", i))
	}
	j.program(flow+"9999-join", `echo joined >"$OUTPUT"`)
	return j
}

func tree(leaves int) job {
	calls := min(leaves, 30)
	return fan(30, func(j job, dir string) int {
		batch := slices.Repeat([]model.Args{{"flow": "leaf", "input": "Go."}}, calls)
		own := j.agent(dir, model.Step{Reply: model.Use("subflow", model.Args{"calls": batch})}, model.Step{Reply: model.Write("$OUTPUT", greeting)})
		return own + calls*session(j, j.subflow("leaf"))
	})(leaves / calls)
}

func largeOutput(mebibytes int) job {
	j := newJob(strconv.Itoa(mebibytes << 20))
	j.requests = j.agent(flow+"01-make", model.Step{Reply: model.Bash(fmt.Sprintf(`head -c %dM /dev/zero >"$OUTPUT"`, mebibytes))})
	j.program(flow+"02-weigh", `wc -c <"$INPUT/make.txt" >"$OUTPUT"`)
	return j
}
