package actors

import (
	"bot/internal/prompt"
	"bot/internal/record"
	"bot/messages"
	"bot/providers"
)

// steer takes what the helm sends a session.
func (s *session) steer(message any) {
	switch m := message.(type) {
	case messages.Note:
		s.notes = append(s.notes, m.Text)
	case messages.Pause:
		s.paused = true
	case messages.Unpause:
		s.paused = false
	}
	s.setClock()
}

// hearNotes puts the operator's notes into the turn that is about to be asked for.
func (s *session) hearNotes() {
	for _, note := range s.notes {
		s.add(providers.User(prompt.OperatorNote(note)))
		s.note(&record.NoteGiven{At: s.say.At, Text: note})
	}
	s.notes = nil
}
