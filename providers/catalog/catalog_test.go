package catalog

import (
	"encoding/json"
	"strings"
	"testing"

	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

func TestTheTableIsWellFormed(t *testing.T) {
	for i, p := range builtIn {
		decoder := json.NewDecoder(strings.NewReader("{" + p.compat + "}"))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&wire.Compat{}); err != nil || i > 0 && builtIn[i-1].ID >= p.ID {
			t.Errorf("%s is out of order or has bad flags: %v", p.ID, err)
		}
	}
}

func TestQuirksFollowTheHost(t *testing.T) {
	c := Catalog{Listed: map[string]pifiles.Provider{
		"mine":       {BaseURL: "https://api.deepseek.com/v1", Models: []pifiles.Model{{ID: "m"}}},
		"openrouter": {Models: []pifiles.Model{{ID: "anthropic/m"}, {ID: "m", API: Messages}}},
	}}
	if m, _ := c.Model("mine", "m"); m.Compat.MaxTokensField != "max_tokens" || !m.Compat.RequiresReasoningContent {
		t.Errorf("got %+v", m.Compat)
	}
	if m, _ := c.Model("openrouter", "anthropic/m"); m.Compat.CacheControlFormat != "anthropic" || m.BaseURL != "https://openrouter.ai/api/v1" {
		t.Errorf("got %+v", m)
	}
	if m, _ := c.Model("openrouter", "m"); m.BaseURL != "https://openrouter.ai/api" {
		t.Errorf("got %+v", m)
	}
}
