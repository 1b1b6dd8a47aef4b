package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	dialect = "https://json-schema.org/draft/2020-12/schema"

	// maxSubschemas bounds compile time, which in the library is quadratic.
	maxSubschemas = 5000

	// The library's patterns are RE2 and authors' are ECMA, so the two keywords
	// that hold them are renamed and judged by our own extension.
	ownPrefix            = "x-bot-"
	ownPattern           = ownPrefix + "pattern"
	ownPatternProperties = ownPrefix + "patternProperties"
)

// adapt rewrites a schema in place wherever the library departs from the
// format, and counts its subschemas.
func adapt(root any) (subschemas int, err error) {
	var a adapter
	if schema, ok := root.(map[string]any); ok {
		a.checkDialect(schema)
	}
	a.visit(root)
	if a.count > maxSubschemas {
		return 0, fmt.Errorf("the schema has more than %d subschemas; share the repeated ones with $ref", maxSubschemas)
	}
	return a.count, a.err
}

type adapter struct {
	count int
	err   error
}

// visit also enters unknown keywords, since a $ref may point into one.
func (a *adapter) visit(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			a.visit(item)
		}
	case map[string]any:
		a.count++
		for _, keyword := range slices.Sorted(maps.Keys(node)) {
			a.visitKeyword(keyword, node[keyword])
		}
		a.rewrite(node)
	}
}

func (a *adapter) visitKeyword(keyword string, value any) {
	switch keyword {
	case "const", "enum", "default", "examples", "dependentRequired": // data
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
		named, _ := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(named)) {
			a.visit(named[name])
		}
	default:
		a.visit(value)
	}
}

func (a *adapter) checkDialect(schema map[string]any) {
	if named, ok := schema["$schema"]; ok && named != dialect && named != dialect+"#" {
		a.err = fmt.Errorf("$schema %s is another dialect; write %q or remove the key", oneLine(compact(named)), dialect)
	}
}

func (a *adapter) rewrite(schema map[string]any) {
	if _, embedded := schema["$id"]; embedded {
		a.checkDialect(schema)
	}
	if choices, ok := schema["enum"].([]any); ok && len(choices) == 0 {
		a.err = errors.New("an enum is empty, so nothing could pass; list its values")
	}
	delete(schema, "regexProperties") // a keyword of the library's own
	if _, ok := schema["format"].(string); ok {
		delete(schema, "format") // an annotation, never an assertion
	}
	if ref, ok := schema["$ref"].(string); ok {
		schema["$ref"] = strings.ReplaceAll(ref, "/patternProperties/", "/"+ownPatternProperties+"/")
	}
	if pattern, ok := schema["pattern"].(string); ok {
		schema[ownPattern] = pattern
		delete(schema, "pattern")
	}
	if patterns, ok := schema["patternProperties"].(map[string]any); ok {
		schema[ownPatternProperties] = patterns
		delete(schema, "patternProperties")
		if _, ok := schema["additionalProperties"]; ok {
			// Only the extension knows which properties are left over, so the
			// library is shown a pattern that leaves it none.
			schema["patternProperties"] = map[string]any{"": true}
		}
	}
}
