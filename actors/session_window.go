package actors

import (
	"fmt"
	"strings"

	"bot/internal/record"
	"bot/messages"
	"bot/providers"
)

// makeRoom compacts a conversation that is about to fill the window: first by
// shrinking old results, and if that is not enough by making the next request one
// for a summary. It reports whether the next request differs for it.
func (s *modelLoop) makeRoom() bool {
	window := s.model().Info().ContextWindow
	if s.older != nil || !s.history.Full(window) {
		return false
	}
	before := s.history.Tokens()
	shrunk := s.history.Shrink(window)
	if shrunk {
		s.noteCompaction("shrink", before)
	}
	if s.history.Crowded(window) {
		s.older = s.history.Older(window)
	}
	return shrunk || s.older != nil
}

// summarized goes on after the request for a summary. It is blank if the request
// was refused, or if thinking used up the whole reply.
func (s *modelLoop) summarized(summary string) {
	before, method := s.history.Tokens(), "summary"
	if strings.TrimSpace(summary) == "" {
		method = "shrink"
	}
	s.unwritten = append(s.unwritten, s.history.Summarize(s.older, summary))
	s.older, s.retries = nil, retries{overflowed: s.retries.overflowed}
	s.noteCompaction(method, before)
	s.request()
}

func (s *modelLoop) noteCompaction(method string, before int) {
	s.note(&record.Compaction{At: s.say.At, Method: method, TokensBefore: before, TokensAfter: s.history.Tokens()})
}

// overflowed compacts once after the provider says that the request is too long.
// The same body is never sent again.
func (s *modelLoop) overflowed(failure *providers.Failure) {
	s.history.Overflowed()
	if !s.retries.overflowed && s.makeRoom() {
		s.retries.overflowed = true
		s.request()
		return
	}
	what := "the conversation does not fit the model's window, even compacted"
	if len(s.history.Messages()) == 1 {
		what = "the first prompt does not fit the model's window; shorten the instruction or choose a larger model"
	}
	s.End(messages.Faulted(fmt.Errorf("%w: %s", failure, what)))
}
