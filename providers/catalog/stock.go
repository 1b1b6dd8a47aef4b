package catalog

import (
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"bot/providers/internal/wire"
)

// The stock is the models that a provider has without models.json: Anthropic's
// and Mistral's from tables here, and the others' from catwalk.

// published takes some 10 ms, so a model that is found elsewhere never asks for it.
var published = sync.OnceValue(embedded.GetAll)

func (p Provider) stock() (models []catwalk.Model) {
	if p.ID == "mistral" {
		return mistralModels()
	}
	for source := range strings.FieldsSeq(p.source) {
		for _, entry := range published() {
			if string(entry.ID) == source {
				models = append(models, entry.Models...)
			}
		}
	}
	if p.ID == "google-vertex" { // its other models need another wire API
		return slices.DeleteFunc(models, func(m catwalk.Model) bool { return !strings.HasPrefix(m.ID, "gemini") })
	}
	return models
}

func (p Provider) stockIDs() (ids []string) {
	if p.ID == "anthropic" {
		return claudeIDs()
	}
	for _, model := range p.stock() {
		ids = append(ids, model.ID)
	}
	return ids
}

// stocked returns what fills in the facts of a model, or nil if there is no such model.
func (p Provider) stocked(id string) func(*Model) {
	if p.ID == "anthropic" && slices.Contains(claudeIDs(), id) {
		return describeClaude
	}
	for _, model := range p.stock() {
		if model.ID == id {
			return func(m *Model) { describe(m, &model) }
		}
	}
	return nil
}

// stockAPI is the wire API of a stock model, where a provider has several.
func (p Provider) stockAPI(id string) string {
	switch {
	case !strings.HasPrefix(p.ID, "opencode"):
	case hasPrefix(id, "gpt-", "grok-", "muse-"):
		return Responses
	case hasPrefix(id, "gemini-"):
		return Gemini
	case hasPrefix(id, "claude-"), p.ID == "opencode" && hasPrefix(id, "qwen3"), p.ID == "opencode-go" && id == "minimax-m3":
		return Messages
	}
	return ""
}

func describe(m *Model, from *catwalk.Model) {
	if from.ContextWindow > 0 && from.DefaultMaxTokens > 0 {
		m.ContextWindow, m.MaxTokens = int(from.ContextWindow), int(from.DefaultMaxTokens)
	}
	m.Images, m.Reasons, m.Price = from.SupportsImages, from.CanReason, price(m.Provider, from)
	if family := claudeFamilyOf(m.ID); family != nil && (m.API == Messages || m.API == Bedrock) {
		family.setThinking(m)
	} else if m.Reasons {
		setLevels(m, from.ReasoningLevels)
	}
}

// setLevels keeps a model from being asked for a level that its host refuses.
func setLevels(m *Model, listed []string) {
	if len(listed) > 0 { // though its host's older models take no effort
		m.Compat.SupportsReasoningEffort = true
	}
	for _, level := range Levels[1:] {
		if slices.Contains(listed, level) {
			m.Levels[level] = new(level)
		} else if len(listed) > 0 || level == "minimal" && m.API != Gemini && m.API != Vertex {
			m.Levels[level] = nil
		}
	}
	name := bareName(m.ID)
	if strings.HasPrefix(name, "gpt-5.") || strings.Contains(name, "codex") {
		m.Levels["minimal"] = nil // only the first GPT-5 has it, whatever catwalk lists
	}
	switch {
	case slices.Contains(listed, "none"), strings.HasPrefix(name, "gpt-5.") && !containsAny(name, "codex", "-pro", "-chat"):
		m.Levels[wire.Off] = new("none")
	case m.API == Responses, m.API == AzureResponses,
		hasPrefix(name, "gpt-", "o1", "o3", "o4", "gemini-3", "gemini-2.5-pro", "grok-4"), strings.Contains(name, "thinking"):
		m.Levels[wire.Off] = nil
	}
}

// bareName is a model's id without the maker that a router puts before it.
func bareName(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
