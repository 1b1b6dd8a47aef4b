package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// What `assembly check` predicts is what each stage of a run receives.
func TestCheckPredictsTheRun(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			g := generateAssembly(seed)
			r := newTrial(t, g.files)
			r.write("home/config.yaml", "retries: 7\nintelligences:\n  default: {provider: p, model: small, reasoning: low}\n  deep: {model: large, reasoning: high}\n")
			r.must(os.Chmod(r.dir+"/home", 0o700))
			r.script(g.turns...)
			r.launch("bot assembly check --json " + g.invocation)
			r.wantExit(0)
			var checked struct{ Data prediction }
			r.must(json.Unmarshal(r.stdout.Bytes(), &checked))

			r.launch("bot run start --script script.json " + g.invocation)
			r.finish(0)
			r.wantEvents("run_start assembly_hash", checked.Data.Hash)
			checked.Data.compare(r, r.runDir(), "flows/f")
		})
	}
}

type prediction struct {
	Hash   string
	Stages []predictedRow
}

type predictedRow struct {
	Stage, Flow, Type, Output, Workdir string
	Input, Skills                      []string
	PossibleInputs                     []string `json:"possible_inputs"`
	Options                            map[string]predictedOption
}

type predictedOption struct {
	Value any
	From  string
}

// observedEvent has the fields of the events that a prediction is about.
type observedEvent struct {
	Event, Stage, Flow, Child string
	Repeat                    int
	Received, Skills          []struct{ Name string }
	Options                   []struct {
		Name, Rung string
		Value      any
	}
	Workdir any
	Output  any
}

func (p prediction) compare(r *trial, dir, flow string) {
	record, err := os.ReadFile(dir + "/record.jsonl")
	r.must(err)
	for line := range strings.Lines(string(record)) {
		var event observedEvent
		if err := json.Unmarshal([]byte(line), &event); event.Event != "fanout_start" { // its `received` is one file
			r.must(err)
		}
		switch event.Event {
		case "subflow_call":
			p.compare(r, dir+"/"+event.Child, "subflows/"+event.Flow)
		case "stage_start":
			p.row(r, flow, event.Stage).compareStart(r, event)
		case "stage_end":
			p.row(r, flow, event.Stage).compareSeen(r, dir, event)
		}
	}
}

func (p prediction) row(r *trial, flow, stage string) predictedRow {
	i := slices.IndexFunc(p.Stages, func(row predictedRow) bool { return row.Flow == flow && row.Stage == stage })
	if i < 0 {
		r.Fatalf("%s of %s ran, and has no row", stage, flow)
	}
	return p.Stages[i]
}

func (row predictedRow) compareStart(r *trial, start observedEvent) {
	options := map[string]predictedOption{}
	for _, option := range start.Options {
		options[option.Name] = predictedOption{option.Value, option.Rung}
	}
	if !maps.Equal(options, row.Options) {
		r.Errorf("%s ran under %v, predicted %v", row.Stage, options, row.Options)
	}
	if row.Type != "STAGE" {
		return
	}
	var received, skills []string
	for _, input := range start.Received {
		received = append(received, input.Name)
	}
	for _, skill := range start.Skills {
		skills = append(skills, skill.Name)
	}
	if !row.allows(received, start.Repeat) || !slices.Equal(skills, row.Skills) {
		r.Errorf("%s, repeat %d, is recorded with %q and the skills %q, predicted %+v", row.Stage, start.Repeat, received, skills, row)
	}
}

// compareSeen holds a row to what the stage itself saw, which is its output.
func (row predictedRow) compareSeen(r *trial, dir string, end observedEvent) {
	if row.Type != "STAGE" {
		return
	}
	file := spellField(end.Output, "path")
	content, err := os.ReadFile(dir + "/" + file)
	r.must(err)
	var seen struct{ Input, Skills, PWD string }
	r.must(json.Unmarshal(content, &seen))
	if !row.allows(strings.Fields(seen.Input), end.Repeat) || !slices.Equal(strings.Fields(seen.Skills), row.Skills) ||
		path.Ext(file) != path.Ext(row.Output) || row.Workdir != "" && seen.PWD != path.Join(r.dir, row.Workdir) {
		r.Errorf("%s, repeat %d, saw %+v and wrote %s, predicted %+v", row.Stage, end.Repeat, seen, file, row)
	}
}

// allows spells out what a row leaves open: a child's request, a FANOUT's ids,
// the alternative chosen, and the previous output that a first repeat lacks.
func (row predictedRow) allows(names []string, repeat int) bool {
	var got []string
	for _, name := range names {
		switch {
		case strings.HasPrefix(name, "request.") && row.Flow != "flows/f":
			name = "request.<runtime>"
		case strings.HasPrefix(name, "item"):
			name = "<item>" + path.Ext(name)
		case slices.Contains(row.PossibleInputs, name) && !slices.Contains(row.Input, name):
			// It stands in for the same branch with another extension, or for the first alternative.
			stem := strings.TrimSuffix(name, path.Ext(name)) + "."
			name = row.Input[max(0, slices.IndexFunc(row.Input, func(usual string) bool { return strings.HasPrefix(usual, stem) }))]
		}
		got = append(got, name)
	}
	want := row.Input
	if repeat == 1 && len(want) > 1 && strings.HasPrefix(want[len(want)-1], "last") {
		want = want[:len(want)-1]
	}
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(got))), slices.Sorted(slices.Values(want)))
}
