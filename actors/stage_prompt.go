package actors

import (
	"errors"
	"path/filepath"
	"slices"

	"bot/internal/prompt"
	"bot/internal/record"
)

func (s *stage) startEvent(at record.At) *record.StageStart {
	event := s.briefing.start
	event.At, event.Received = at, record.NamedRefs(s.dir, s.job.inputs)
	event.Workdir.Resolved, _ = filepath.Rel(s.workspace, s.pwd) // both are absolute
	if s.node.Workdir != "" {
		event.Workdir.Authored = &s.node.Workdir
	}
	if s.node.Run == nil {
		event.Session = at.RepeatDir() + "/" + record.SessionFile
	}
	if !s.isChooser() {
		event.Slots = &record.Slots{PWD: s.pwd, Input: s.scratch.Input, Output: s.scratch.Output, Tmp: s.scratch.Tmp.Path, Skills: s.scratch.Skills}
		if len(s.subflows) > 0 {
			event.Slots.Subflows = s.scratch.Subflows
		}
	}
	return &event
}

// opening is a session's first turn, and the event that accounts for its prompt.
type opening struct {
	firstTurn string
	event     *record.Prompt
}

// writePrompt runs off the mailbox. It lists $INPUT as `before` left it.
func (s *stage) writePrompt(at record.At) (opening, error) {
	received := make(map[string]string, len(s.job.inputs))
	names := make([]string, len(s.job.inputs))
	for i, input := range s.job.inputs {
		names[i] = input.FileName()
		received[names[i]] = input.Ref(s.dir).Path
	}
	slices.Sort(names)
	if s.node.Before != nil {
		var err error
		if names, err = s.scratch.InputNames(); err != nil {
			return opening{}, err
		}
	}
	inputs := prompt.Inputs{Names: names}
	if slices.Contains(names, s.job.priorFailure) {
		inputs.PriorFailure = s.job.priorFailure
	}
	sources := slices.Clip(s.briefing.sources)
	for _, name := range names {
		source := record.PromptSource{Source: "input", Name: name, Path: received[name]}
		if source.Path == name { // only the request lies at the top of a run directory
			source = record.PromptSource{Source: "request", Path: name}
		}
		sources = append(sources, source)
	}
	harness := record.PromptSource{Source: "harness", System: at.RepeatDir() + "/" + record.SystemFile, FirstTurn: at.RepeatDir() + "/" + record.FirstTurnFile}
	o := opening{prompt.FirstTurn(inputs), &record.Prompt{At: at, Prompt: append(sources, harness)}}
	return o, errors.Join(s.twins.Write(s.path(harness.System), s.briefing.system), s.twins.Write(s.path(harness.FirstTurn), o.firstTurn))
}
