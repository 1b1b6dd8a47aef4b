package pifiles

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"

	"bot/internal/jsonfile"
	"bot/providers"
	"bot/providers/internal/wire"
)

// Provider is an entry of models.json.
type Provider struct {
	BaseURL        string           `json:"baseUrl"`
	API            string           `json:"api"`
	APIKey         Value            `json:"apiKey"`
	AuthHeader     bool             `json:"authHeader"`
	OAuthClient    *OAuthClient     `json:"oauthClient"`
	Headers        map[string]Value `json:"headers"`
	Compat         json.RawMessage  `json:"compat"`
	Models         []Model          `json:"models"`
	ModelOverrides map[string]Model `json:"modelOverrides"`
}

// Model defines a model or overrides part of one. What is absent is zero.
type Model struct {
	ID               string                     `json:"id"`
	API              string                     `json:"api"`
	BaseURL          string                     `json:"baseUrl"`
	Headers          map[string]Value           `json:"headers"`
	Reasoning        *bool                      `json:"reasoning"`
	ThinkingLevelMap map[string]*string         `json:"thinkingLevelMap"` // nil marks a level unsupported
	Input            []string                   `json:"input"`
	ContextWindow    *float64                   `json:"contextWindow"` // JSON has one kind of number, and Pi reads 1e6
	MaxTokens        *float64                   `json:"maxTokens"`
	SamplingParams   map[string]json.RawMessage `json:"samplingParams"`
	// These stay raw because each changes only the keys it has.
	Compat json.RawMessage `json:"compat"`
	Cost   json.RawMessage `json:"cost"`
}

// ReadModels returns the providers of models.json by id.
func (d Dir) ReadModels() (map[string]Provider, error) {
	data, err := d.read(d.ModelsPath(), maxModels)
	if err != nil {
		return nil, err
	}
	listed, err := parseModels(data)
	if err != nil {
		return nil, corrupt(d.ModelsPath(), err)
	}
	return listed, nil
}

func parseModels(data []byte) (map[string]Provider, error) {
	plain, err := uncomment(jsonfile.TrimBOM(data))
	if err != nil || blank(plain) {
		return nil, err
	}
	var file struct {
		Providers map[string]json.RawMessage `json:"providers"`
	}
	if err := jsonfile.Decode(plain, &file); err != nil {
		return nil, err
	}
	if file.Providers == nil && bytes.ContainsRune(plain, ':') {
		return nil, errors.New(`it has no "providers" object around its providers`)
	}
	listed, err := decodeEach[Provider](file.Providers)
	if err != nil {
		return nil, cmp.Or(bareModel(file.Providers), err)
	}
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		if err := listed[id].validate(id); err != nil {
			return nil, fmt.Errorf("provider %q: %w", id, err)
		}
	}
	return listed, nil
}

// bareModel explains a model that is only a name, for which the decoder blames the whole list.
func bareModel(entries map[string]json.RawMessage) error {
	for _, id := range slices.Sorted(maps.Keys(entries)) {
		if slices.ContainsFunc(gjson.GetBytes(entries[id], "models").Array(), func(m gjson.Result) bool { return !m.IsObject() }) {
			return fmt.Errorf(`provider %q: write "models" as a list of objects, such as [{"id": "qwen3"}]`, id)
		}
	}
	return nil
}

// uncomment blanks comments and trailing commas, keeping every offset. It
// refuses block comments because Pi, which shares the file, does.
func uncomment(data []byte) ([]byte, error) {
	plain := jsonc.ToJSON(append(slices.Clip(data), '\n'))
	offset, number := 0, 0
	for line := range bytes.Lines(data) {
		number++
		for i, c := range line {
			if c != '/' || offset+i < len(plain) && plain[offset+i] == '/' {
				continue
			}
			if bytes.HasPrefix(line[i:], []byte("/*")) {
				return nil, fmt.Errorf("line %d has a /* */ comment; only // comments are allowed", number)
			}
			break
		}
		offset += len(line)
	}
	return plain, nil
}

func (p Provider) validate(id string) error {
	if p.OAuthClient != nil {
		if err := p.OAuthClient.validate(id); err != nil {
			return fmt.Errorf("oauthClient: %w", err)
		}
	}
	if err := fits("compat", p.Compat, &wire.Compat{}); err != nil {
		return err
	}
	for i, model := range p.Models {
		if model.ID == "" {
			return fmt.Errorf(`model %d has no "id"`, i+1)
		}
		if err := model.validate(); err != nil {
			return fmt.Errorf("model %q: %w", model.ID, err)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.ModelOverrides)) {
		if err := p.ModelOverrides[id].validate(); err != nil {
			return fmt.Errorf("override %q: %w", id, err)
		}
	}
	return nil
}

func (m Model) validate() error {
	for _, tokens := range []*float64{m.ContextWindow, m.MaxTokens} {
		if tokens != nil && (*tokens < 1 || *tokens > 1<<53 || *tokens != math.Trunc(*tokens)) {
			return errors.New(`"contextWindow" and "maxTokens" must be whole numbers above zero`)
		}
	}
	var price providers.Price
	if err := fits("cost", m.Cost, &price); err != nil {
		return err
	}
	for _, tier := range append(price.Tiers, providers.Tier{Rates: price.Rates}) {
		if min(tier.Input, tier.Output, tier.CacheRead, tier.CacheWrite) < 0 {
			return errors.New("cost: a price is below zero")
		}
	}
	return fits("compat", m.Compat, &wire.Compat{})
}

func fits(name string, raw json.RawMessage, shape any) error {
	if raw == nil {
		return nil
	}
	if err := jsonfile.Decode(raw, shape); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Keys lists the provider's values that are secret whatever they hold.
func (p Provider) Keys() []Value {
	if p.OAuthClient == nil {
		return []Value{p.APIKey}
	}
	return []Value{p.APIKey, p.OAuthClient.ClientSecret}
}

// AllHeaders yields the provider's headers, at whatever level.
func (p Provider) AllHeaders(yield func(string, Value) bool) {
	for _, model := range slices.AppendSeq(append([]Model{{Headers: p.Headers}}, p.Models...), maps.Values(p.ModelOverrides)) {
		for name, value := range model.Headers {
			if !yield(name, value) {
				return
			}
		}
	}
}
