package actors

import (
	"fmt"
	"maps"
	"slices"
	"syscall"

	"github.com/asynkron/protoactor-go/actor"

	"bot/assembly"
	"bot/internal/control"
	"bot/internal/record"
	"bot/messages"
	"bot/supervision"
)

// helm takes an operator's commands. Every append passes it on the way to the
// journal, so it pauses a run by holding back the permits, and knows from the
// events which agents are at work.
type helm struct {
	supervision.Life
	next    *actor.PID // towards the journal
	rootDir string
	plan    *assembly.Plan
	// itemsAway says that the agents of items are on other machines.
	itemsAway bool

	root           *actor.PID
	paused, ending bool
	held           []messages.Append
	agents         map[agentKey]*actor.PID // live sessions
	items          map[string]string       // ids of the items in flight, by run directory
	unheard        []control.Command       // notes that wait for an agent
}

type agentKey struct{ run, stage string }

func (h *helm) Start() { h.agents, h.items = map[agentKey]*actor.PID{}, map[string]string{} }

func (h *helm) Handle(message any) {
	switch m := message.(type) {
	case messages.Append:
		h.observe(m)
		h.pass(m)
	case messages.Withdraw:
		h.withdraw(m.Ticket)
	case messages.Steer:
		h.steer(m)
	case messages.Halt:
		h.Send(h.next, m)
		h.ending = true
		h.setPaused(false)
	default:
		h.Send(h.next, m)
	}
}

func (h *helm) pass(m messages.Append) {
	if !h.paused || m.Purpose == messages.Nothing {
		h.Send(h.next, m)
		return
	}
	h.Send(h.next, messages.Append{Run: m.Run, Facts: m.Facts}) // what has landed is recorded now
	m.Facts = nil
	h.held = append(h.held, m)
}

func (h *helm) withdraw(ticket messages.Ticket) {
	if i := slices.IndexFunc(h.held, func(m messages.Append) bool { return m.Ticket == ticket }); i >= 0 {
		h.held = slices.Delete(h.held, i, i+1)
		h.Send(ticket.From, messages.Reply{ID: ticket.ID, Err: supervision.ErrAbandoned})
	}
}

func (h *helm) observe(m messages.Append) {
	switch start := m.Start.(type) {
	case *record.ItemStart:
		h.items[m.Run+"/"+start.ChildDir(start.Call)] = start.Item
	case *record.ProviderStart:
		h.meet(agentKey{m.Run, start.Stage}, m.Ticket.From)
	}
	for _, fact := range m.Facts {
		switch event := fact.(type) {
		case *record.StageEnd:
			delete(h.agents, agentKey{m.Run, event.Stage})
		case *record.RunStart:
			if m.Run == h.rootDir {
				h.root = m.Ticket.From
			}
		case *record.RunEnd:
			delete(h.items, m.Run)
			h.ending = h.ending || m.Run == h.rootDir
		}
	}
}

// meet learns of a session at its first request, and gives it the notes that waited.
func (h *helm) meet(key agentKey, session *actor.PID) {
	if h.agents[key] != nil {
		return
	}
	h.agents[key] = session
	h.unheard = slices.DeleteFunc(h.unheard, func(note control.Command) bool { return h.offer(note, key) })
	if h.paused {
		h.Send(session, messages.Pause{})
	}
}

func (h *helm) offer(note control.Command, key agentKey) bool {
	if note.Stage != "" && note.Stage != key.stage && note.Stage != h.items[key.run] {
		return false
	}
	h.Send(h.agents[key], messages.Note{Text: note.Text})
	return true
}

func (h *helm) steer(m messages.Steer) {
	answer := h.obey(m.Command)
	if !answer.Changed {
		m.Answer(answer)
		return
	}
	event := &record.Steered{Action: m.Action, Target: m.Stage, Text: m.Text}
	supervision.Ask(h, h.next, supervision.Patient, func(ticket messages.Ticket) any {
		return messages.Append{Run: h.rootDir, Facts: []record.Event{event}, Ticket: ticket}
	}, func(messages.Permit, error) { m.Answer(answer) })
	// After the event, so that the record has the cause before its effects.
	switch m.Action {
	case control.Pause, control.Unpause:
		h.setPaused(m.Action == control.Pause)
	case control.Stop:
		h.Send(h.root, messages.Signal{Signal: syscall.SIGTERM})
	}
}

func (h *helm) obey(command control.Command) control.Answer {
	switch {
	case command.Action == control.Stop && h.root != nil:
		return control.Answer{Changed: !h.ending}
	case h.ending || h.root == nil:
		return control.Answer{Refusal: "the run is starting or ending"}
	case command.Action == control.Pause, command.Action == control.Unpause:
		return control.Answer{Changed: h.paused != (command.Action == control.Pause)}
	case command.Action != control.Tell:
		return control.Answer{Refusal: fmt.Sprintf("the run knows no action %q", command.Action)}
	case h.itemsAway && len(h.items) > 0:
		return control.Answer{Refusal: "a note cannot reach the items of a run that has --fleet"}
	case command.Stage != "" && !h.canHear(command.Stage):
		return control.Answer{Refusal: fmt.Sprintf("%q is neither an agent's stage, as the record names it, nor an item in flight", command.Stage)}
	}
	answer := control.Answer{Changed: true}
	for key := range h.agents {
		if h.offer(command, key) {
			answer.Agents++
		}
	}
	if answer.Agents == 0 {
		h.unheard = append(h.unheard, command)
	}
	return answer
}

func (h *helm) canHear(target string) bool {
	for agent := range h.plan.Agents() {
		if agent.ID == target {
			return true
		}
	}
	return slices.Contains(slices.Collect(maps.Values(h.items)), target)
}

func (h *helm) setPaused(paused bool) {
	if paused == h.paused {
		return
	}
	var message any = messages.Unpause{}
	if h.paused = paused; paused {
		message = messages.Pause{}
	}
	for _, session := range h.agents {
		h.Send(session, message)
	}
	for _, m := range h.held {
		h.Send(h.next, m)
	}
	h.held = nil
}
