package actors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bot/internal/acp"
	"bot/internal/prompt"
	"bot/internal/record"
	"bot/internal/tools"
	"bot/messages"
	"bot/providers"
	"bot/supervision"
)

// outsideLoop is the backend of an outside agent, which asks its own model and
// runs its own tools. One prompt is one request in the record, however many
// turns the agent takes. session_outside_calls.go has what happens during one.
type outsideLoop struct {
	*session
	agent *acp.Agent
	peer  *acp.Session    // nil before the first prompt
	berth messages.Ticket // the governor's leave for the process to live
	sent  int             // messages of the history that the agent has had

	prompt *outsidePrompt  // nil between prompts
	place  messages.Ticket // the governor's, unless it is given back
	priced bool            // the agent has reported a cost
}

// outsidePrompt is the state of one prompt.
type outsidePrompt struct {
	offTheClock func()     // nil while off it
	ended       *acp.Ended // it may still wait for calls
	calls       int        // of our tools, in flight
	subflows    int        // among those
	late        []string   // results that the agent did not wait for

	over        bool             // a call ended the round
	refusal     *messages.Ending // the run lets nothing more start
	interrupted bool
	ultimatum   messages.Ticket
}

func (o *outsideLoop) request() {
	if o.berth.ID == 0 {
		o.await(messages.Admit{Agent: true, Depth: o.depth.Chain}, func(berth messages.Ticket) {
			o.berth = berth
			o.request()
		}, o.End)
		return
	}
	o.admit(func() {
		info := o.agent.Info()
		start := &record.ProviderStart{At: o.say.At, Provider: info.Provider, Model: info.ID}
		o.proceed(messages.Append{Start: start, Purpose: messages.Spending}, o.begin)
	})
}

func (o *outsideLoop) admit(then func()) {
	o.await(messages.Admit{Provider: o.agent.Info().Provider}, func(place messages.Ticket) {
		o.place = place
		then()
	}, o.End)
}

func (o *outsideLoop) vacate() {
	if o.place.ID != 0 {
		o.release(o.place, true)
		o.place = messages.Ticket{}
	}
}

func (o *outsideLoop) begin() {
	o.prompt = &outsidePrompt{}
	o.keepTime()
	if o.peer != nil {
		o.send()
		return
	}
	ours := slices.DeleteFunc(slices.Clone(o.briefing.tools), func(tool *providers.Tool) bool {
		return slices.Contains([]*providers.Tool{tools.Read, tools.Write, tools.Edit, tools.Bash}, tool)
	})
	scope := o.Spawner.NewScope()
	scope.Cell = o.scope.Cell.With(o.agent.State)
	peer := o.agent.NewSession(acp.Place{
		Scope: scope, Dir: o.pwd, Scratch: o.scratch.Dir, Tools: ours, Masker: o.Masker,
		Environ: withSlots(o.agentEnviron, o.slots(o.scratch.Tmp.Handle)),
	})
	o.peer = peer
	o.Try(func(ctx context.Context) error { return peer.Open(ctx) }, func(err error) {
		if err != nil {
			o.promptEnded(acp.Ended{Stop: providers.StopError, Err: err})
			return
		}
		bearings := prompt.OutsideAgent(prompt.Outside{Slots: o.workspace.Slots, Tools: ours, Command: peer.ToolCommand()})
		o.unwritten = append(o.unwritten, providers.User(bearings))
		o.send(o.briefing.system, bearings)
	})
}

// keepTime runs the clock while the agent works, and not while it waits for subflows.
func (o *outsideLoop) keepTime() {
	p := o.prompt
	switch working := p.ended == nil && p.subflows == 0; {
	case working && p.offTheClock == nil:
		p.offTheClock = o.onTheClock()
	case !working && p.offTheClock != nil:
		p.offTheClock()
		p.offTheClock = nil
	}
}

// send gives the agent, after the preface, what it has not been told.
func (o *outsideLoop) send(preface ...string) {
	if o.endsOn(nil) {
		return
	}
	o.hearNotes()
	all, texts := o.history.Messages(), preface
	for _, message := range all[o.sent:] {
		if message.Role == providers.RoleUser {
			texts = append(texts, message.Text())
		}
	}
	o.sent = len(all)
	o.peer.Prompt(strings.Join(texts, "\n\n"))
	o.listen()
}

// listen writes the transcript up to date, and waits for the agent.
func (o *outsideLoop) listen() {
	o.takeMessages()
	peer, transcript, unwritten := o.peer, o.transcript(), o.unwritten
	o.unwritten = nil
	supervision.Go(o, func(ctx context.Context) (acp.Event, error) {
		if err := transcript.append(unwritten...); err != nil {
			return nil, err
		}
		return peer.Next(ctx)
	}, func(event acp.Event, err error) {
		if ended, ok := event.(acp.Ended); ok {
			o.promptEnded(ended)
		} else if !o.endsOn(err) {
			o.take(event)
			o.listen()
		}
	})
}

func (o *outsideLoop) takeMessages() {
	for _, message := range o.peer.TakeMessages() {
		o.add(message)
	}
}

func (o *outsideLoop) promptEnded(ended acp.Ended) {
	o.prompt.ended = &ended
	o.Forget(o.prompt.ultimatum)
	o.keepTime()
	if !o.endsOn(nil) && o.prompt.calls == 0 {
		o.conclude()
	}
}

// conclude follows a prompt's end, once our calls have ended too.
func (o *outsideLoop) conclude() {
	p := o.prompt
	o.vacate()
	spent := o.account(*p.ended)
	if p.ended.Stop == providers.StopFinished {
		o.truncated = 0
		o.requireMeasure(spent)
	}
	for _, result := range p.late {
		o.add(providers.User(result))
	}
	switch stop := p.ended.Stop; {
	case p.over:
		o.stop()
	case stop == providers.StopError:
		o.failed(p.ended.Err)
	case stop == providers.StopLength:
		if !o.endsOnTruncation() {
			o.goOn(prompt.Truncated())
		}
	case stop == providers.StopAborted && !p.interrupted:
		o.failed(errors.New("it cancelled its own turn"))
	case stop == providers.StopAborted:
		o.goOn(prompt.CarryOn())
	case len(p.late) > 0:
		o.request()
	default:
		o.stop()
	}
}

func (o *outsideLoop) goOn(text string) {
	o.add(providers.User(text))
	o.request()
}

// account closes the prompt in the transcript and the record.
func (o *outsideLoop) account(ended acp.Ended) acp.Spent {
	last, spent := o.peer.LastWords(ended.Stop), o.peer.TakeSpent()
	if last.Usage = spent.Usage; ended.Err != nil {
		last.ErrorMessage = o.reason(ended.Err.Error())
	}
	o.takeMessages()
	o.add(last)
	o.noteSpent(spent, ended.Stop)
	o.prompt = nil
	return spent
}

func (o *outsideLoop) noteSpent(spent acp.Spent, stop providers.StopReason) {
	turn := o.turnEvent(spent.Usage, stop)
	if o.priced = o.priced || spent.Priced; o.priced {
		turn.CostUSD = &spent.Cost.Total
	}
	o.note(turn)
}

// requireMeasure stops a run whose budget rests on a report that did not come.
func (o *outsideLoop) requireMeasure(spent acp.Spent) {
	if o.Budget.Tokens > 0 && !spent.Counted || o.Budget.NeedsPrices() && !o.priced {
		o.drain(messages.Faulted(fmt.Errorf("the budget cannot be kept, as the agent %s did not report what it spent", o.agent.Name)).ForTheRun())
	}
}

// failed retries nothing: an agent has done its own retrying.
func (o *outsideLoop) failed(err error) {
	ending := messages.Faulted(fmt.Errorf("the agent %s failed: %w", o.agent.Name, err))
	switch unusable, ok := errors.AsType[*acp.Unusable](err); {
	case ok:
		o.providerDown(messages.Faulted(unusable).ForTheRun())
	case o.canFallBack():
		o.fallBack(ending.Reason)
	default:
		o.End(ending)
	}
}

func (o *outsideLoop) close(then func()) {
	peer, started := o.peer, time.Now()
	if peer == nil {
		then()
		return
	}
	o.Try(func(context.Context) error { return peer.Close() }, func(err error) {
		if o.prompt != nil {
			o.account(acp.Ended{Stop: providers.StopAborted})
		}
		if err != nil {
			o.note(&record.Unreconciled{At: o.say.At, Started: record.Stamp(started), Stopped: record.Stamp(time.Now())})
		}
		o.release(o.berth, false)
		then()
	})
}
