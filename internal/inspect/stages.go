package inspect

import (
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
	switch {
	case latest > 0:
		return nil, failure.NotFound("stage-missing", "the stage %s has no repeat %d; its last is %d", name, repeat, latest)
	case r.Fanout(name) != nil:
		return nil, failure.NotFound("stage-missing", "%s is a FANOUT; `bot run items` lists its items, and --child ID reads one", name)
	}
	return nil, failure.NotFound("stage-missing", "%s has no stage %q; %s", r.Title(), name, offer("its stages are", name, r.StageNames()))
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
