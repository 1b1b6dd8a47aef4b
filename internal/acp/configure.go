package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// configure chooses the row's model, which the agent must have, and then its
// reasoning, if the agent has a level of that name.
func (s *Session) configure(ctx context.Context, options []sdk.SessionConfigOption) (err error) {
	if model := s.agent.model; model != "" {
		id, offered := choices(options, sdk.SessionConfigOptionCategoryModel)
		if !slices.Contains(offered, model) {
			action := "name the agent alone, for its own choice"
			if len(offered) > 0 {
				action += ", or one of " + strings.Join(offered, ", ")
			}
			return &Unusable{Cause: fmt.Sprintf("the agent %s offers no model %q", s.agent.Name, model), Action: action}
		}
		if options, err = s.choose(ctx, id, model); err != nil {
			return err
		}
	}
	if id, offered := choices(options, sdk.SessionConfigOptionCategoryThoughtLevel); slices.Contains(offered, s.agent.reasoning) {
		_, err = s.choose(ctx, id, s.agent.reasoning)
	}
	return err
}

func (s *Session) choose(ctx context.Context, id sdk.SessionConfigId, value string) ([]sdk.SessionConfigOption, error) {
	now, err := request[sdk.SetSessionConfigOptionResponse](ctx, s, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: s.id, ConfigId: id, Value: sdk.SessionConfigValueId(value)},
	})
	return now.ConfigOptions, err
}

func choices(options []sdk.SessionConfigOption, category sdk.SessionConfigOptionCategory) (id sdk.SessionConfigId, values []string) {
	i := slices.IndexFunc(options, func(o sdk.SessionConfigOption) bool {
		return o.Select != nil && o.Select.Category != nil && *o.Select.Category == category
	})
	if i < 0 {
		return "", nil
	}
	selector := options[i].Select
	add := func(offered []sdk.SessionConfigSelectOption) {
		for _, option := range offered {
			values = append(values, string(option.Value))
		}
	}
	if flat := selector.Options.Ungrouped; flat != nil {
		add(*flat)
	}
	if groups := selector.Options.Grouped; groups != nil {
		for _, group := range *groups {
			add(group.Options)
		}
	}
	return selector.Id, values
}
