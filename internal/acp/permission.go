package acp

import (
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

// Permission is a request that the policy allows. It waits for the run's leave.
type Permission struct{ answer chan bool }

// Answer lets the tool run, or says that the prompt is being cancelled.
func (p *Permission) Answer(proceed bool) { p.answer <- proceed }

// answer takes the agent's requests. Nobody is there to be asked anything else.
func (s *Session) answer(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var asked sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &asked); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: s.decide(ctx, asked)}, nil
}

// decide never picks an "always", which an agent would save in the user's settings.
func (s *Session) decide(ctx context.Context, asked sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	cancelled := sdk.RequestPermissionOutcome{Cancelled: &sdk.RequestPermissionOutcomeCancelled{}}
	pick := func(kind sdk.PermissionOptionKind) sdk.RequestPermissionOutcome {
		i := slices.IndexFunc(asked.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind })
		if i < 0 {
			return cancelled
		}
		return sdk.RequestPermissionOutcome{Selected: &sdk.RequestPermissionOutcomeSelected{OptionId: asked.Options[i].OptionId}}
	}
	kind, prompted := s.log.kindOf(asked.ToolCall)
	allow := pick(sdk.PermissionOptionKindAllowOnce)
	if !prompted || allow.Selected == nil || slices.Contains(s.agent.definition.Deny, string(kind)) {
		return pick(sdk.PermissionOptionKindRejectOnce)
	}
	permission := &Permission{answer: make(chan bool, 1)}
	s.emit(permission)
	select {
	case proceed := <-permission.answer:
		if proceed {
			return allow
		}
	case <-s.closed:
	case <-ctx.Done():
	}
	return cancelled
}
