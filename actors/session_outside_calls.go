package actors

import (
	"time"

	"bot/internal/acp"
	"bot/internal/prompt"
	"bot/internal/tools"
	"bot/messages"
	"bot/providers"
)

// heedLimit is how long an agent that must stop may ignore the request.
const heedLimit = 5 * time.Second

func (o *outsideLoop) take(event acp.Event) {
	switch e := event.(type) {
	case acp.Progress:
		o.progressed(e)
	case *acp.Permission:
		o.mayStart(e.Answer)
	case *acp.Call:
		o.serve(e)
	}
}

// progressed finds the gaps between an agent's tool calls, where a pause, a note
// or a spent budget can break in without cutting a command short.
func (o *outsideLoop) progressed(progress acp.Progress) {
	p := o.prompt
	if spent := o.peer.TakeCost(); spent.Cost.Total > 0 {
		o.noteSpent(spent, providers.StopToolUse)
	}
	switch {
	case progress.Running > 0:
	case o.paused || len(o.notes) > 0:
		o.interrupt(p)
	default:
		o.mayStart(func(bool) {})
	}
}

// mayStart asks the journal whether the agent may go on, and interrupts it if not.
func (o *outsideLoop) mayStart(then func(bool)) {
	p := o.prompt
	if p.over {
		then(false)
		return
	}
	o.permit(messages.Append{Purpose: messages.Spending}, func(refusal *messages.Ending) {
		if refusal != nil {
			p.refusal = refusal
			o.interrupt(p)
		}
		then(refusal == nil)
	})
}

// interrupt asks for the prompt to end. An agent that will not end it is waited
// for, unless it has given up or may spend no more.
func (o *outsideLoop) interrupt(p *outsidePrompt) {
	if p.ended != nil {
		return
	}
	p.interrupted = true
	o.peer.Interrupt()
	if p.ultimatum.ID != 0 || p.refusal == nil && !o.gaveUp() {
		return
	}
	p.ultimatum = o.Sleep(heedLimit, func(cancelled error) {
		switch {
		case cancelled != nil:
		case o.gaveUp():
			o.stop()
		default:
			o.End(*p.refusal)
		}
	})
}

// serve runs one call of our tools as a model's turn of that one call would run.
func (o *outsideLoop) serve(call *acp.Call) {
	p, turn := o.prompt, o.decideCalls([]providers.Block{call.Block})
	purpose := messages.Spending
	if o.endsRound(turn) {
		purpose, p.over = messages.Finishing, true
	}
	p.calls++
	o.proceed(messages.Append{Facts: turn.events, Purpose: purpose}, func() {
		reply := func() { o.reply(call, turn.results[0]) }
		if call.Name == tools.Subflow.Name {
			reply = o.standAside(reply)
		}
		o.runCalls(turn, reply)
	})
}

// standAside leaves the clock and the governor's place, which the subflows may
// need, until the function that it gives is called.
func (o *outsideLoop) standAside(then func()) func() {
	p := o.prompt
	p.subflows++
	o.keepTime()
	o.vacate()
	return func() {
		if p.subflows > 1 || p.ended != nil {
			p.subflows--
			then()
			return
		}
		o.admit(func() {
			if p.subflows--; p.subflows > 0 { // another began meanwhile
				o.vacate()
			}
			o.keepTime()
			then()
		})
	}
}

func (o *outsideLoop) reply(call *acp.Call, result *tools.Result) {
	if o.endsOn(nil) {
		return
	}
	p := o.prompt
	if heard := call.Reply(*result); !p.over && (!heard || p.ended != nil) {
		p.late = append(p.late, prompt.LateResult(call.Name, providers.ToolResult(call.Block, result.Content, false).Text()))
	}
	p.calls--
	switch {
	case p.ended != nil && p.calls == 0:
		o.conclude()
	case p.over:
		o.interrupt(p)
	}
}
