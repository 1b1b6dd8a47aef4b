package completions

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"bot/providers"
	"bot/providers/internal/wire"
)

// NewMistral returns a model of the mistral-conversations wire API: chat
// completions from a host that refuses every field it does not know.
func NewMistral(config wire.Config) (providers.Model, error) {
	config.BaseURL = wire.Versioned(config.BaseURL)
	compat := &config.Compat
	compat.MaxTokensField, compat.SupportsUsageInStreaming = "max_tokens", false
	compat.RequiresToolResultName, compat.RequiresAssistantAfterToolResult = true, true
	if strings.HasPrefix(config.ID, "magistral") {
		compat.ThinkingFormat = "prompt-mode"
	} else if config.Reasoning.On() {
		config.Reasoning.Name = cmp.Or(config.Reasoning.Name, "high") // its only effort
	}
	return open(config, true)
}

// callID returns id or, if Mistral would refuse it, nine letters and digits
// that stand for it.
func (m *model) callID(id string) string {
	const length, allowed = 9, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if !m.mistral || len(id) == length && strings.Trim(id, allowed) == "" {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return base32.StdEncoding.EncodeToString(sum[:])[:length]
}
