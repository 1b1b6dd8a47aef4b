package actors

import (
	"sync/atomic"

	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/secrets"
	"bot/providers"
)

func (s *session) turnEvent(used providers.Usage, stop providers.StopReason) *record.Turn {
	info := s.model().Info()
	turn := &record.Turn{At: s.say.At, Provider: info.Provider, Model: info.ID, Stop: string(stop), Estimated: used.Estimated}
	turn.Tokens = record.Tokens{
		Input: int64(used.Input), Output: int64(used.Output),
		CacheRead: int64(used.CacheRead), CacheWrite: int64(used.CacheWrite), Total: int64(used.TotalTokens),
	}
	if info.Price != nil {
		turn.CostUSD = &used.Cost.Total
	}
	return turn
}

// transcript is a session.jsonl. It is open only while being written.
type transcript struct {
	path    string
	masker  *secrets.Masker
	exposed *atomic.Bool
}

func (s *session) transcript() transcript {
	return transcript{s.path(s.say.At.RepeatDir() + "/" + record.SessionFile), s.Masker, &s.exposed}
}

func (t transcript) append(messages ...*providers.Message) error {
	var lines []byte
	for _, message := range messages {
		line, err := message.Line()
		if err != nil {
			return err
		}
		// The tools mask what they read, and not what they repeat of a call.
		if (message.Role != providers.RoleToolResult || t.exposed.Load()) && t.masker.Finds(string(line)) {
			t.exposed.Store(true)
			line = []byte(t.masker.Mask(string(line)))
		}
		if lines == nil {
			lines = line
		} else {
			lines = append(lines, line...)
		}
	}
	_, err := files.Append(t.path, lines)
	return err
}
