package catalog

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"bot/providers"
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

func TestARateLeftOutIsNotFree(t *testing.T) {
	rates := providers.Rates{Input: 3, Output: 15, CacheRead: 3, CacheWrite: 3}
	long := providers.Tier{InputTokensAbove: 9, Rates: providers.Rates{Input: 6, Output: 15, CacheRead: 3, CacheWrite: 3}}
	for cost, want := range map[string]*providers.Price{
		`{}`: nil, `null`: nil, `{"in":3,"out":15}`: nil, `{"input":3}`: nil,
		`{"input":0,"output":0}`:  {},
		`{"input":3,"output":15}`: {Rates: rates},
		`{"input":3,"output":15,"tiers":[{"inputTokensAbove":9,"input":6}]}`: {Rates: rates, Tiers: []providers.Tier{long}},
	} {
		c := Catalog{Listed: map[string]pifiles.Provider{"p": {Models: []pifiles.Model{{ID: "m", Cost: json.RawMessage(cost)}}}}}
		if m, _ := c.Model("p", "m"); !reflect.DeepEqual(m.Price, want) {
			t.Errorf("%s: got %+v, want %+v", cost, m.Price, want)
		}
	}
}
