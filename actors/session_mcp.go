package actors

import (
	"context"

	"bot/internal/tools"
	"bot/messages"
	"bot/providers"
	"bot/supervision"
)

// callServer takes a process's place, since a call over HTTP holds a descriptor
// too. The wait for it is off the agent's clock, and the call is on it.
func (s *session) callServer(call providers.Block, then func(tools.Result)) {
	s.admitProcess(func(place messages.Ticket) {
		workspace := s.workspace
		supervision.Go(s, func(ctx context.Context) (tools.Result, error) { return s.Servers.Call(ctx, call, &workspace), nil }, s.toolEnd(func(result tools.Result) {
			s.release(place, false)
			then(result)
		}))
	})
}
