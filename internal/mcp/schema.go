package mcp

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"bot/internal/jsonfile"
)

// A schema that goes past these, as a web of references can, is open from there on.
const (
	maxSchemaDepth = 16
	maxSchemaNodes = 2000
)

// schema is the part of JSON Schema that every provider takes. It only guides
// the model: the server judges the arguments.
type schema struct {
	Type        string             `json:"type,omitempty"`
	Description string             `json:"description,omitempty"`
	Enum        []any              `json:"enum,omitempty"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`
	Additional  any                `json:"additionalProperties,omitempty"` // false or a *schema
	Items       *schema            `json:"items,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
}

// hintKeywords are refused by some provider, or differ between drafts, so they
// go into the description.
var hintKeywords = []string{
	"default", "format", "pattern", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "minItems", "maxItems", "uniqueItems",
}

var typeNames = []string{"object", "array", "string", "number", "integer", "boolean", "null"}

// source is a schema as a server wrote it, in any draft.
type source = map[string]any

type conversion struct {
	root      any
	mask      func(string) string
	following []string // the references that lead here
	nodes     int
}

// portableSchema always gives a plain object, as no provider takes anything else
// at the top. Alternatives there are joined into one.
func portableSchema(written any, mask func(string) string) *schema {
	c := conversion{root: written, mask: mask, following: []string{"#"}}
	s := c.convert(written, 0)
	root := &schema{Type: "object", Description: s.Description, Properties: map[string]*schema{}, Required: s.Required, Additional: s.Additional}
	maps.Copy(root.Properties, s.Properties)
	for _, alternative := range s.AnyOf {
		for name, property := range alternative.Properties {
			if known := root.Properties[name]; known == nil {
				root.Properties[name] = property
			} else if s.Properties[name] == nil && encode(known) != encode(property) {
				root.Properties[name] = &schema{AnyOf: append(known.alternatives(), property)}
			}
		}
	}
	return root
}

func (s *schema) alternatives() []*schema {
	if s.AnyOf != nil {
		return s.AnyOf
	}
	return []*schema{s}
}

func (c *conversion) convert(written any, depth int) *schema {
	from, _ := written.(source)
	if c.nodes++; from == nil || depth > maxSchemaDepth || c.nodes > maxSchemaNodes {
		return &schema{}
	}
	s := c.plain(from, depth)
	for _, alternative := range slices.Concat(list(from["anyOf"]), list(from["oneOf"])) {
		s.AnyOf = append(s.AnyOf, c.convert(alternative, depth+1))
	}
	for _, part := range list(from["allOf"]) {
		s.absorb(c.convert(part, depth+1))
	}
	if ref, ok := from["$ref"].(string); ok && !slices.Contains(c.following, ref) {
		c.following = append(c.following, ref)
		s.absorb(c.convert(c.follow(ref), depth+1))
		c.following = c.following[:len(c.following)-1]
	}
	for _, name := range list(from["required"]) {
		if name, ok := name.(string); ok && s.Properties[name] != nil {
			s.Required = append(s.Required, name)
		}
	}
	slices.Sort(s.Required)
	s.Required = slices.Compact(s.Required)
	return s.typed(append(list(from["type"]), from["type"]))
}

// plain converts the keywords that combine no schemas.
func (c *conversion) plain(from source, depth int) *schema {
	s := &schema{Description: c.describe(from), Enum: list(from["enum"])}
	if only, ok := from["const"]; ok {
		s.Enum = []any{only}
	}
	if properties, ok := from["properties"].(source); ok {
		s.Properties = map[string]*schema{}
		for _, name := range slices.Sorted(maps.Keys(properties)) { // in order, so that a limit always falls in one place
			s.Properties[name] = c.convert(properties[name], depth+1)
		}
	}
	if additional, ok := from["additionalProperties"].(source); ok {
		s.Additional = c.convert(additional, depth+1)
	} else if from["additionalProperties"] == false && from["patternProperties"] == nil {
		s.Additional = false
	}
	if tuple := slices.Concat(list(from["prefixItems"]), list(from["items"])); len(tuple) > 0 {
		s.Items = c.convert(source{"anyOf": tuple}, depth)
	} else if items, ok := from["items"]; ok {
		s.Items = c.convert(items, depth+1)
	}
	return s
}

func (c *conversion) describe(from source) string {
	description, _ := from["description"].(string)
	var hints []string
	for _, keyword := range hintKeywords {
		if value, ok := from[keyword]; ok {
			hints = append(hints, keyword+": "+encode(value))
		}
	}
	if hints != nil {
		description += " (" + strings.Join(hints, ", ") + ")"
	}
	return c.mask(strings.TrimSpace(description))
}

// follow resolves a pointer into the same schema. Any other reference is open.
func (c *conversion) follow(ref string) any {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	at, _ := jsonfile.At(c.root, pointer)
	return at
}

// absorb adds what s does not say itself.
func (s *schema) absorb(other *schema) {
	s.Type, s.Description, s.Items = cmp.Or(s.Type, other.Type), cmp.Or(s.Description, other.Description), cmp.Or(s.Items, other.Items)
	s.Required = append(s.Required, other.Required...)
	if s.Enum == nil {
		s.Enum = other.Enum
	}
	if s.AnyOf == nil {
		s.AnyOf = other.AnyOf
	}
	if s.Additional == nil {
		s.Additional = other.Additional
	}
	if other.Properties != nil {
		maps.Copy(other.Properties, s.Properties)
		s.Properties = other.Properties
	}
}

// typed gives s one type, or an alternative for each of several.
func (s *schema) typed(written []any) *schema {
	types := slices.DeleteFunc(slices.Clone(typeNames), func(name string) bool {
		return !slices.ContainsFunc(written, func(value any) bool { return value == name })
	})
	if len(types) > 1 && s.AnyOf == nil {
		either := &schema{Description: s.Description}
		for _, name := range types {
			either.AnyOf = append(either.AnyOf, s.as(name))
		}
		return either
	}
	if len(types) == 1 {
		s.Type = types[0]
	}
	if s.Type == "array" && s.Items == nil {
		s.Items = &schema{}
	}
	return s
}

func (s *schema) as(name string) *schema {
	switch name {
	case "object":
		return &schema{Type: name, Properties: s.Properties, Required: s.Required, Additional: s.Additional}
	case "array":
		return &schema{Type: name, Items: cmp.Or(s.Items, &schema{})}
	case "null":
		return &schema{Type: name}
	}
	return &schema{Type: name, Enum: slices.DeleteFunc(slices.Clone(s.Enum), func(value any) bool { return value == nil })}
}

func list(value any) []any {
	items, _ := value.([]any)
	return slices.Clip(items)
}

func encode(value any) string {
	encoded, _ := json.Marshal(value) // it came from JSON
	return string(encoded)
}
