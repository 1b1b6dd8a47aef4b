package inspect

import (
	"cmp"
	"slices"
	"strings"

	"bot/internal/failure"
	"bot/internal/record"
	"bot/internal/text"
)

// Selection narrows a reading to some attempts. A zero field selects all.
type Selection record.At

func (s Selection) has(at record.At) bool {
	return (s.Stage == "" || s.Stage == at.Stage) &&
		(s.Repeat == 0 || s.Repeat == max(at.Repeat, 1)) &&
		(s.Retry == 0 || s.Retry == at.Retry)
}

// StageNames lists the stages that began, each once, in order.
func (r *Run) StageNames() []string {
	var names []string
	seen := map[string]bool{}
	for _, stage := range r.Stages {
		if !seen[stage.Stage] {
			seen[stage.Stage], names = true, append(names, stage.Stage)
		}
	}
	return names
}

// findStage returns a repeat of a stage; its latest if repeat is 0.
func (r *Run) findStage(name string, repeat int) (*record.Stage, error) {
	latest := 0
	for _, stage := range slices.Backward(r.Stages) {
		if stage.Stage != name {
			continue
		}
		if repeat == 0 || repeat == max(stage.Repeat, 1) {
			return stage, nil
		}
		latest = max(latest, stage.Repeat, 1)
	}
	switch from := r.carriedFrom(name); {
	case latest == 0 && from != "":
		return nil, failure.NotFound("stage-missing", "%s has no stage %q: that container was carried over from the run %s, so look there", r.Title(), name, from)
	case latest > 0:
		return nil, failure.NotFound("stage-missing", "the stage %s has no repeat %d; its last is %d", name, repeat, latest)
	case r.Fanout(name) != nil:
		return nil, failure.NotFound("stage-missing", "%s is a FANOUT; `bot run items` lists its items, and --child ID reads one", name)
	}
	return nil, failure.NotFound("stage-missing", "%s has no stage %q; %s", r.Title(), name, offer("its stages are", name, r.StageNames()))
}

// carriedFrom names the donor of a carried stage, or of the carried container that
// holds it. With no name it is the donor of any.
func (r *Run) carriedFrom(name string) string {
	for _, stage := range r.Stages {
		if stage.Carried != nil && (name == "" || name == stage.Stage) {
			return stage.Carried.From
		}
	}
	root, _, _ := strings.Cut(name, "/")
	for _, ending := range r.Containers {
		if carried, ok := ending.(*record.ContainerCarried); ok && (name == "" || root == carried.Stage) {
			return carried.From
		}
	}
	return ""
}

// carriedNote says where to look when a selection that covers carried work finds nothing.
func (r *Run) carriedNote(selection Selection) string {
	if from := r.carriedFrom(selection.Stage); from != "" {
		return "; " + cmp.Or(selection.Stage, "some of its work") + " was carried over from the run " + from + ", so look there"
	}
	return ""
}

// offer says what there is in place of a name that was not found.
func offer(intro, asked string, names []string) string {
	const most = 12
	if near := text.Suggest(asked, names); near != "" {
		return "did you mean " + near + "?"
	}
	switch {
	case len(names) == 0:
		return "it has none"
	case len(names) > most:
		return intro + " " + strings.Join(names[:most], ", ") + " and more"
	}
	return intro + " " + strings.Join(names, ", ")
}

// attempts lists the selected attempts. A stage that is named must exist.
func (r *Run) attempts(selection Selection) ([]*record.Attempt, error) {
	if selection.Stage != "" {
		if _, err := r.findStage(selection.Stage, selection.Repeat); err != nil {
			return nil, err
		}
	}
	var selected []*record.Attempt
	for _, stage := range r.Stages {
		for _, attempt := range stage.Attempts {
			if selection.has(attempt.Start.At) {
				selected = append(selected, attempt)
			}
		}
	}
	return selected, nil
}

// Place is an attempt as a document names it.
type Place struct {
	Stage  string `json:"stage"`
	Repeat *int   `json:"repeat"`
	Retry  int    `json:"retry"`
}

func placeOf(at record.At) Place { return Place{at.Stage, Optional(at.Repeat), at.Retry} }
