package actors

import (
	"bot/assembly"
	"bot/internal/acp"
	"bot/internal/record"
	"bot/messages"
	"bot/providers"
)

func (s *session) model() providers.Source { return s.models[0] }

func (s *session) newBackend() backend {
	if agent, outside := s.model().(*acp.Agent); outside {
		return &outsideLoop{session: s, agent: agent}
	}
	return &modelLoop{session: s, asked: s.model().(providers.Model)}
}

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
	s.backend.close(func() {
		s.models, s.workspace.Images = s.models[1:], to.Images
		s.history.Forget()
		if from.API == assembly.OutsideProvider || to.API == assembly.OutsideProvider {
			s.retell()
		}
		s.backend = s.newBackend()
		s.backend.request()
	})
}

// retell hands the work over in words, as no turns pass to or from an outside agent.
func (s *session) retell() {
	if told := s.history.Retell(s.model().Info().ContextWindow, s.Masker.Mask); told != nil {
		s.unwritten = append(s.unwritten, told)
	}
	if s.say.Text != s.history.Messages()[0].Text() { // the latest complaint or question, whole
		s.add(providers.User(s.say.Text))
	}
}
