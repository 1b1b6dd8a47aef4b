package actors

import (
	"bot/internal/record"
	"bot/messages"
	"bot/providers"
)

func (s *session) model() providers.Model { return s.models[0] }

func (s *session) canFallBack() bool { return len(s.models) > 1 }

// providerDown goes on with the next fallback. With none, the run stops spending:
// every other item would fail the same way, and a resume can take them up.
func (s *session) providerDown(ending messages.Ending) {
	if s.canFallBack() {
		s.fallBack(ending.Reason)
		return
	}
	s.drain(ending)
	s.End(ending)
}

func (s *session) fallBack(reason string) {
	from, to := s.models[0].Info(), s.models[1].Info()
	s.note(&record.Fallback{At: s.say.At, FromProvider: from.Provider, FromModel: from.ID, Provider: to.Provider, Model: to.ID, Reason: s.reason(reason)})
	s.models, s.workspace.Images = s.models[1:], to.Images
	s.history.Forget()
	s.backend = newModelLoop(s)
	s.backend.request()
}
