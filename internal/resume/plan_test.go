package resume

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"bot/assembly"
	"bot/internal/record"
)

type events = []record.Event

var passed, failed = record.Outcome{Cause: record.Success}, record.Outcome{Exit: 1, Cause: record.Exhausted}

func stage(id string) *assembly.Stage {
	return &assembly.Stage{Agent: assembly.Agent{Step: assembly.Step{ID: id, Name: id}}, Ext: ".txt"}
}

func each(id string) *assembly.Fanout { return &assembly.Fanout{Step: assembly.Step{ID: id}} }

func at(id string, repeat int) record.At { return record.At{Stage: id, Repeat: repeat, Retry: 1} }

func outputOf(at record.At) record.Ref { return record.Ref{Path: at.AttemptDir() + "/output.txt"} }

func began(id string) events { return events{&record.StageStart{At: at(id, 0)}} }

func ran(id string) events { return repeated(id, 0, "") }

func repeated(id string, repeat int, answer string) events {
	here := at(id, repeat)
	return events{
		&record.StageStart{At: here}, &record.ToolCall{At: here, Tool: "continue", Decision: answer},
		&record.StageEnd{At: here, Outcome: passed, Output: new(outputOf(here)), Sealed: new(true), Judged: new(true)},
	}
}

func carried(id string) events {
	return events{&record.StageCarried{At: at(id, 0), Output: outputOf(at(id, 0))}}
}

// items takes words such as a+ (passed), b- (failed), c= (carried), d> (running)
// and e. (never reached), and ends the FANOUT unless one is running.
func items(id, words string) events {
	start := &record.FanoutStart{At: at(id, 0)}
	all := events{start}
	for i, word := range strings.Fields(words) {
		item, done := word[:1], &record.ItemDone{At: start.At, Item: word[:1], Call: i + 1, Outcome: passed}
		start.Plan = append(start.Plan, record.PlannedItem{Item: item, Call: i + 1})
		switch word[1] {
		case '>':
			all = append(all, &record.ItemStart{At: start.At, Item: item, Call: i + 1})
			continue
		case '.':
			continue
		case '-':
			done.Outcome = failed
		case '=':
			done.CarriedFrom = "older"
		}
		all = append(all, done)
	}
	if strings.Contains(words, ">") {
		return all
	}
	return append(all, &record.FanoutDone{At: start.At, Outcome: passed})
}

type past struct {
	start  record.RunStart
	events events
}

func first(parts ...events) past { return past{events: slices.Concat(parts...)} }

func resumed(redo string, parts ...events) past {
	return past{record.RunStart{Flags: []record.Setting{CarryAll}, Redo: strings.Fields(redo)}, slices.Concat(parts...)}
}

// lineOf takes runs oldest first, and names them 0, 1 and so on.
func lineOf(t *testing.T, runs ...past) (line []*Donor) {
	t.Helper()
	for i, run := range runs {
		fold := new(record.Fold)
		for _, event := range slices.Concat(events{&run.start}, run.events) {
			event.Head().TS = record.Stamp(time.Now())
			if err := fold.Add(event); err != nil {
				t.Fatal(err)
			}
		}
		line = slices.Insert(line, 0, &Donor{Name: fmt.Sprint(i), Fold: fold})
	}
	return line
}

// describe names what would be carried, each with the runs that offer it.
func describe(plan *Plan) string {
	var text strings.Builder
	for _, step := range plan.Steps {
		if len(step.Copies) > 0 {
			for _, output := range step.Copies[0].Outputs {
				text.WriteString(strings.TrimSuffix(output.Name, ".txt") + ":")
			}
			for _, work := range step.Copies {
				text.WriteString(work.Run)
			}
			text.WriteString(" ")
		}
		for _, id := range slices.Sorted(maps.Keys(step.Items)) {
			text.WriteString(id + ":")
			for _, item := range step.Items[id] {
				text.WriteString(item.Run)
			}
			text.WriteString(" ")
		}
	}
	return strings.TrimSpace(text.String())
}

func TestDecideAlongALineage(t *testing.T) {
	flow := &assembly.Flow{Steps: assembly.Sequence{stage("prep"), stage("list"), each("fan"), stage("join"), each("fan2"), stage("end")}}
	head, headCarried := slices.Concat(ran("prep"), ran("list")), slices.Concat(carried("prep"), carried("list"))
	whole := first(head, items("fan", "a+ b+"), ran("join"), items("fan2", "x+"), ran("end"))
	all := func(redo ...string) Choice { return Choice{All: true, Redo: redo} }
	for _, c := range []struct {
		name   string
		runs   []past
		choice Choice
		want   string
	}{
		{"everything", []past{whole}, all(), "prep:0 list:0 a:0 b:0 join:0 x:0 end:0"},
		{"the prefix", []past{whole}, Choice{}, "prep:0 list:0"},
		{"an unsealed stage", []past{first(ran("prep"), began("list"))}, all(), "prep:0"},
		{"failed and unstarted items", []past{first(head, items("fan", "a+ b- c."))}, all(), "prep:0 list:0 a:0"},
		{"items that may have ended unseen", []past{first(head, items("fan", "a> b."))}, all(), "prep:0 list:0 a:0 b:0"},
		{"redo of an item", []past{whole}, all("a"), "prep:0 list:0 b:0"},
		{"redo of a later item", []past{whole}, all("fan2/x"), "prep:0 list:0 a:0 b:0 join:0"},
		{"redo of the list", []past{whole}, all("list"), "prep:0 a:0 b:0"},
		{"redo of an earlier stage", []past{whole}, all("prep"), ""},
		{"redo of the FANOUT", []past{whole}, all("fan"), "prep:0 list:0"},
		{"a resume that died at once", []past{whole, resumed("")}, all(), "prep:0 list:0 a:0 b:0 join:0 x:0 end:0"},
		{"one stopped while copying", []past{whole, resumed("", headCarried, items("fan", "a= b."))}, all(), "prep:10 list:10 a:10 b:0 join:0 x:0 end:0"},
		{"one that died before its redo", []past{whole, resumed("a")}, all(), "prep:0 list:0 b:0"},
		{"one that died before redoing a stage", []past{whole, resumed("join")}, all(), "prep:0 list:0 a:0 b:0 x:0"},
		{"one that did its redo", []past{whole, resumed("a", headCarried, items("fan", "a+ b="))}, all(), "prep:10 list:10 a:1 b:10"},
		{"one that died after a new list", []past{whole, resumed("list", carried("prep"), ran("list"))}, all(), "prep:10 list:1 a:0 b:0"},
		{"one that began earlier afresh", []past{whole, resumed("", ran("prep"))}, all(), "prep:1"},
		{"one that chose fresh items", []past{whole, first(headCarried, items("fan", "a+ b."))}, all(), "prep:10 list:10 a:1"},
	} {
		if got := describe(Decide(lineOf(t, c.runs...), flow, c.choice)); got != c.want {
			t.Errorf("%s: carries %q, want %q", c.name, got, c.want)
		}
	}
}

func TestDecideOnOneNode(t *testing.T) {
	box, asJSON := assembly.Step{ID: "box", Name: "box"}, stage("s")
	asJSON.Ext = ".json"
	branches := []assembly.Branch{{Name: "l", Steps: assembly.Sequence{stage("box/l")}}, {Name: "r", Steps: assembly.Sequence{stage("box/r/1"), stage("box/r/2")}}}
	loop := &assembly.Loop{Step: box, Repeat: 2, Body: assembly.Sequence{stage("box/s")}}
	parallel, choose := &assembly.Parallel{Step: box, Branches: branches}, &assembly.Choose{Agent: assembly.Agent{Step: box}, Alternatives: branches}
	chose := events{&record.Chose{At: at("box", 0), Chose: "r"}}
	took := func(name, path string) events {
		return events{&record.ContainerCarried{At: at("box", 0), Outputs: []record.NamedRef{{Name: name, Ref: record.Ref{Path: path}}}}}
	}
	for _, c := range []struct {
		name string
		node assembly.Node
		run  past
		want string
	}{
		{"a stage of another type", asJSON, first(ran("s")), ""},
		{"a loop told to stop", loop, first(repeated("box/s", 1, "stop")), "box:0"},
		{"a loop run out", loop, first(repeated("box/s", 1, ""), repeated("box/s", 2, "")), "box:0"},
		{"a loop half way", loop, first(repeated("box/s", 1, "")), ""},
		{"a loop that wanted more", loop, first(repeated("box/s", 1, "continue"), repeated("box/s", 2, "continue"), events{&record.LoopDone{At: at("box", 0), EndedBy: "limit"}}), ""},
		{"all branches", parallel, first(ran("box/l"), ran("box/r/1"), ran("box/r/2")), "l:r:0"},
		{"a branch short", parallel, first(ran("box/l"), ran("box/r/1")), ""},
		{"the chosen alternative", choose, first(chose, ran("box/r/1"), ran("box/r/2")), "r:0"},
		{"only the choice", choose, first(chose), ""},
		{"a carried container", choose, first(took("r.txt", "stages/box/o")), "r:0"},
		{"one of another type", choose, first(took("r.json", "stages/box/o")), ""},
		{"one with too few outputs", parallel, first(took("r.txt", "stages/box/o")), ""},
		{"one that names another file of the run", choose, first(took("r.txt", "record.jsonl")), ""},
	} {
		if got := describe(Decide(lineOf(t, c.run), &assembly.Flow{Steps: assembly.Sequence{c.node}}, Choice{All: true})); got != c.want {
			t.Errorf("%s: carries %q, want %q", c.name, got, c.want)
		}
	}
}

func TestADescendHasNoPrefix(t *testing.T) {
	line, flow := lineOf(t, first(ran("s"))), &assembly.Flow{MaxDepth: 2, Steps: assembly.Sequence{stage("s")}}
	if prefix, all := describe(Decide(line, flow, Choice{})), describe(Decide(line, flow, Choice{All: true})); prefix != "" || all != "s:0" {
		t.Errorf("the prefix is %q and all is %q", prefix, all)
	}
}
