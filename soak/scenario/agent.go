package scenario

import (
	"net/http"
	"regexp"
	"strings"
	"sync"

	"bot/soak/model"
)

// The model knows where it is by marks that the assembly itself puts in a prompt
// or a send-back, so the runtime's own wording is free to change.
const (
	stageMark    = "SOAK-STAGE "
	mendMark     = "SOAK-MEND"
	questionMark = "SOAK-QUESTION"
)

func instruction(stage string) string { return stageMark + stage + "\n" }

// agent is how the model plays one stage: its turns, and then whatever it is asked.
type agent struct {
	turns  []model.Reply
	output string
	hasty  bool // its turns write a wrong output, to be mended when sent back
	item   bool // it is the first stage of a FANOUT item

	// In a flawed run:
	instead *model.Reply   // replaces the turn that follows the last of turns
	trouble *model.Failure // meets the stage's first request
	insists bool           // on another repeat of its loop
}

// Player is the model's side of one run.
type Player struct {
	Case *Case
	Run  Run
	// Beat hears of each moment, and reports whether the run is to be held there.
	Beat func(Beat) (hold bool)

	troubled sync.Map // the stages that have had their trouble
}

// Answer gives the next turn of whichever stage is asking.
func (p *Player) Answer(request *model.Request) model.Reply {
	_, stage, _ := strings.Cut(request.Prompt(), stageMark)
	stage, _, _ = strings.Cut(stage, "\n")
	a := p.Case.agents[stage]
	if a == nil {
		return failure(model.Failure{Status: http.StatusBadRequest})
	}
	beat := Beat{Stage: stage}
	if a.item {
		beat.Detail = string(itemID().Find(request.Body))
	}
	at := func(moment Moment) bool {
		beat.Moment = moment
		return p.Beat(beat)
	}
	if at(ModelCall) {
		return failure(model.Failure{Hang: true})
	}
	if at(Backoff) {
		return failure(p.Run.Strike.Refusal)
	}
	if _, had := p.troubled.Swap(stage, true); p.Run.Flawed && a.trouble != nil && !had {
		return failure(*a.trouble)
	}
	reply := a.answer(request, p.Run.Flawed, beat.Detail)
	switch {
	case reply.DelayMS > 0:
		at(Deadline)
	case len(reply.Calls) == 0 && stage == p.Case.final:
		at(Teardown)
		fallthrough
	case len(reply.Calls) == 0:
		at(Sealing)
	}
	return reply
}

func (a *agent) answer(request *model.Request, flawed bool, item string) model.Reply {
	switch turn, last := request.Turn(), request.Last(); {
	case flawed && strings.HasPrefix(item, badItem):
		return decide("refuse", model.Args{})
	case turn < len(a.turns):
		return a.turns[turn]
	case turn == len(a.turns) && flawed && a.instead != nil:
		return *a.instead
	case strings.Contains(last, mendMark):
		return model.Write("$OUTPUT", a.output)
	case strings.Contains(last, questionMark) && flawed && a.insists:
		return decide("continue", model.Args{"answer": "continue"})
	case strings.Contains(last, questionMark):
		return decide("continue", model.Args{"answer": "stop"})
	}
	return model.Reply{Say: "Done."}
}

func decide(tool string, args model.Args) model.Reply {
	args["reason"] = "The soak says so."
	return model.Use(tool, args)
}

func failure(f model.Failure) model.Reply { return model.Reply{Say: "Half a", Failure: &f} }

var itemID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(` + goodItem + `|` + badItem + `)\d+`) })
