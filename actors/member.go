package actors

import (
	"errors"
	"slices"
	"strings"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/scratch"
	"bot/internal/text"
	"bot/internal/worktree"
	"bot/messages"
	"bot/supervision"
)

// frame is what every actor of one run knows. It never changes.
type frame struct {
	*family
	dir       string // the run directory
	flow      *assembly.Flow
	depth     assembly.Depth
	workspace string         // the base of authored workdirs
	workdir   string         // $PWD of a stage that names none
	tree      *worktree.Tree // that holds the workspace, if any
	sharedTmp *scratch.Tmp   // under `tmp: flow`
}

func (f *frame) isRoot() bool { return f.dir == f.Dir }

func (f *frame) path(relative string) string { return f.dir + "/" + relative }

// member is the part common to the actors of a run: how they reach the journal
// and the governor.
type member struct {
	supervision.Life
	*frame
	places []messages.Ticket // held or asked of the governor
}

// note records facts without waiting for the write.
func (m *member) note(facts ...record.Event) {
	m.Send(m.journal, messages.Append{Run: m.dir, Facts: facts})
}

// permit appends to the record, and calls then with the ending to take instead
// of starting, or nil.
func (m *member) permit(request messages.Append, then func(refusal *messages.Ending)) {
	if ending, cancelled := m.Cancelled(); cancelled {
		m.note(request.Facts...)
		then(&ending)
		return
	}
	m.write(request, func(permit messages.Permit) {
		if permit.Announced && permit.Refusal != nil {
			// Going ahead cancelled starts nothing, and closes what was announced.
			m.Cancel(*permit.Refusal)
			permit.Refusal = nil
		}
		then(permit.Refusal)
	})
}

// proceed is permit for an actor that simply ends when refused.
func (m *member) proceed(request messages.Append, then func()) {
	m.permit(request, func(refusal *messages.Ending) {
		if refusal != nil {
			m.End(*refusal)
			return
		}
		then()
	})
}

func (m *member) write(request messages.Append, then func(messages.Permit)) {
	request.Run = m.dir
	supervision.Ask(m, m.journal, supervision.Patient, func(ticket messages.Ticket) any {
		request.Ticket = ticket
		return request
	}, func(permit messages.Permit, err error) {
		if err != nil {
			permit.Refusal = new(m.endingFor(err))
		}
		then(permit)
	})
}

// drain stops all new spending, run-wide, and lets the rest finish.
func (m *member) drain(ending messages.Ending) {
	m.Send(m.journal, messages.Drain{Ending: ending})
	m.Send(m.governor, messages.Drain{Ending: ending})
}

// admitProcess waits for the governor's leave to start a process.
func (m *member) admitProcess(then func(place messages.Ticket)) {
	m.await(messages.Admit{}, then, m.End)
}

// await waits for a place from the governor. down gets the refusal of a provider
// that has been given up on; any other refusal ends the actor.
func (m *member) await(request messages.Admit, then func(place messages.Ticket), down func(messages.Ending)) {
	m.places = append(m.places, supervision.Ask(m, m.governor, supervision.Impatient, func(ticket messages.Ticket) any {
		request.Ticket = ticket
		return request
	}, func(permit messages.Permit, err error) {
		switch {
		case m.endsOn(err):
		case permit.ProviderDown:
			m.dropPlace(request.Ticket)
			down(*permit.Refusal)
		case permit.Refusal != nil:
			m.End(*permit.Refusal)
		default:
			then(request.Ticket)
		}
	}))
}

func (m *member) release(place messages.Ticket, served bool) {
	m.dropPlace(place)
	m.Send(m.governor, messages.Release{Place: place, Served: served})
}

func (m *member) dropPlace(place messages.Ticket) {
	m.places = slices.DeleteFunc(m.places, func(held messages.Ticket) bool { return held == place })
}

// Leave gives back the places of an actor that ended while holding them.
func (m *member) Leave() {
	for _, place := range m.places {
		m.Send(m.governor, messages.Release{Place: place})
	}
}

// through spawns a child and goes on to then, unless it fails: then so does this actor.
func (m *member) through(child supervision.Behavior, then func(messages.Done)) {
	m.Spawn(child, func(done messages.Done) {
		if !done.OK() {
			m.End(done.Ending)
			return
		}
		then(done)
	})
}

// step does file work and goes on to then, unless it fails or the actor is cancelled.
func (m *member) step(work func() error, then func()) {
	m.Do(work, func(err error) {
		if !m.endsOn(err) {
			then()
		}
	})
}

// endsOn ends the actor if a step failed or it was cancelled meanwhile.
func (m *member) endsOn(err error) bool {
	ending, stop := m.setback(err)
	if stop {
		m.End(ending)
	}
	return stop
}

// setback gives the ending for a step that failed, or was cancelled meanwhile.
func (m *member) setback(err error) (messages.Ending, bool) {
	if err != nil {
		return m.endingFor(err), true
	}
	return m.Cancelled()
}

// endingFor turns an error into an ending, and records drift as such. After a
// cancellation, errors are only its echo.
func (m *member) endingFor(err error) messages.Ending {
	if ending, cancelled := m.Cancelled(); cancelled {
		return ending
	}
	if drift, ok := errors.AsType[*files.DriftError](err); ok {
		drift.File = strings.TrimPrefix(strings.TrimPrefix(drift.File, m.assemblyDir+"/"), m.dir+"/")
		m.note(&record.HashDrift{File: drift.File, Expected: drift.Expected, Actual: drift.Actual})
	}
	return messages.Faulted(err)
}

// reason makes text fit for the record: no secrets, and bounded.
func (f *family) reason(s string) string {
	return text.Excerpt(strings.ToValidUTF8(f.Masker.Mask(s), "\uFFFD"), record.MaxReason)
}

// blame names the stage that decided a failure, unless one beneath it has.
func (f *family) blame(ending messages.Ending, at record.At) messages.Ending {
	if !ending.OK() && ending.At.Stage == "" {
		ending.At = at
	}
	if len(ending.Reason) > record.MaxReason {
		ending.ReasonBytes = max(ending.ReasonBytes, len(ending.Reason))
	}
	ending.Reason = f.reason(ending.Reason)
	return ending
}
