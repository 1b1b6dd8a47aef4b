package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"bot/internal/failure"
	"bot/internal/secrets"
	"bot/internal/tools"
	"bot/providers"
	"bot/supervision/process"
)

// farewell is how long a server has to end by itself, before the spawner ends it.
const farewell = 500 * time.Millisecond

// Host is what a run provides for its servers.
type Host struct {
	Scope     *process.Scope
	Workspace string
	Environ   []string // the caller's, of which a server inherits little
	Overrides []string // variables that every server gets
	Masker    *secrets.Masker
}

// Servers are a run's servers. Their tools never change, and the methods are
// safe for concurrent use. A nil Servers has none.
type Servers struct {
	byName map[string]*server
	tools  map[string]*tool // by the name that models see
	stop   context.CancelFunc
}

// Start starts all the servers at once and lists their tools. If one fails, so
// does Start, and closing the host's spawner leaves nothing of the others.
func Start(ctx context.Context, definitions []Definition, host Host) (*Servers, error) {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Servers{byName: map[string]*server{}, stop: stop}
	checking, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	all := make([]*server, len(definitions))
	var checks sync.WaitGroup
	for i, d := range definitions {
		one := &server{Definition: d.in(host.Workspace), host: host, life: life}
		all[i], s.byName[d.name] = one, one
		checks.Go(func() {
			if err := one.listTools(checking); err != nil {
				giveUp(failure.Dependency("mcp-unavailable", "the MCP server %s cannot be used: %s", d.name, host.Masker.Mask(err.Error())))
			}
		})
	}
	checks.Wait()
	if err := context.Cause(checking); err != nil {
		s.Close(ctx)
		return nil, err
	}
	s.tools = nameTools(all)
	return s, nil
}

// Tools gives the tools of the named servers: the same values at every call.
func (s *Servers) Tools(names []string) (offered []*providers.Tool) {
	for _, name := range names {
		for _, t := range s.byName[name].tools {
			offered = append(offered, t.offered)
		}
	}
	return offered
}

// Serves reports whether a tool is a server's.
func (s *Servers) Serves(name string) bool { return s != nil && s.tools[name] != nil }

// Call calls a tool. Whatever a server does, the agent gets a result.
func (s *Servers) Call(ctx context.Context, call providers.Block, workspace *tools.Workspace) tools.Result {
	t := s.tools[call.Name]
	answer, err := t.server.call(ctx, t.original, t.arguments(call.Arguments))
	if err != nil {
		return workspace.Relay(tools.Relayed{Text: err.Error(), IsError: true})
	}
	return workspace.Relay(relayed(answer))
}

// Close asks the servers to end, and waits a moment unless ctx has ended.
func (s *Servers) Close(ctx context.Context) {
	if s == nil {
		return
	}
	defer s.stop()
	ctx, cancel := context.WithTimeout(ctx, farewell)
	defer cancel()
	var closing sync.WaitGroup
	for _, one := range s.byName {
		closing.Go(func() { one.close(ctx) })
	}
	closing.Wait()
}

// arguments gives the parameters that were renamed their own names back.
func (t *tool) arguments(given json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(given, &fields) != nil { // a call with none; a malformed one is never run
		return json.RawMessage("{}")
	}
	restored := make(map[string]json.RawMessage, len(fields))
	for name, value := range fields {
		restored[cmp.Or(t.renamed[name], name)] = value
	}
	encoded, _ := json.Marshal(restored) // each part was JSON a moment ago
	return encoded
}
