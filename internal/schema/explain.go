package schema

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"bot/internal/jsonfile"
)

// problem is one failure, at a JSON pointer into the value.
type problem struct{ at, message string }

// explain flattens the library's tree of failures, which comes in a random
// order, into sorted lines. The document is the schema that was applied.
func explain(failure *jsonschema.ValidationError, document any) []string {
	return spell(collect(nil, failure, document), "")
}

// spell leaves out the place of problems that are at the given one.
func spell(problems []problem, here string) []string {
	slices.SortFunc(problems, func(a, b problem) int {
		return cmp.Or(comparePointers(a.at, b.at), strings.Compare(a.message, b.message))
	})
	var lines []string
	for _, p := range slices.Compact(problems) {
		if p.at == here {
			lines = append(lines, p.message)
			continue
		}
		at, _ := url.PathUnescape(p.at) // the library escaped it
		lines = append(lines, at+": "+p.message)
	}
	return lines
}

func collect(found []problem, failure *jsonschema.ValidationError, document any) []problem {
	at := failure.InstanceLocation
	switch {
	case len(failure.Causes) == 0:
		return append(found, problem{at, reword(failure, document)})
	case isOneOf(failure.Message, "anyOf failed", "oneOf failed"):
		alternatives := make([]string, len(failure.Causes))
		for i, cause := range failure.Causes {
			alternatives[i] = oneLine(strings.Join(spell(collect(nil, cause, document), at), " and "))
		}
		return append(found, problem{at, "fits no alternative: (" + strings.Join(alternatives, ") or (") + ")"})
	case path.Base(failure.KeywordLocation) == "minContains" && strings.HasPrefix(failure.Message, "valid must"):
		return append(found, problem{at, reword(failure, document)})
	}
	for _, cause := range failure.Causes {
		found = collect(found, cause, document)
	}
	return found
}

// reword replaces the library's messages that are unstable or misleading.
func reword(failure *jsonschema.ValidationError, document any) string {
	message := failure.Message
	if names, ok := strings.CutPrefix(message, "additionalProperties '"); ok {
		list := strings.Split(strings.TrimSuffix(names, "' not allowed"), "', '")
		slices.Sort(list)
		return "properties not allowed: '" + strings.Join(list, "', '") + "'"
	}
	if count, ok := strings.CutPrefix(message, "valid must be"); ok {
		return `the number of items that fit "contains" must be` + count
	}
	if message == "not failed" {
		return `fits the schema under "not"`
	}
	// The library shows the number 1 as "1", and garbles a percent sign.
	if keyword := path.Base(failure.KeywordLocation); isOneOf(keyword, "enum", "const") && message != "not allowed" {
		_, pointer, _ := strings.Cut(failure.AbsoluteKeywordLocation, "#/")
		if allowed, ok := jsonfile.At(document, pointer); ok {
			if keyword == "enum" {
				return "must be one of " + compact(allowed)
			}
			return "must be " + compact(allowed)
		}
	}
	return message
}

func compact(value any) string {
	line, _ := jsonfile.Line(value) // it was decoded from JSON
	return strings.TrimSpace(string(line))
}

// comparePointers orders shorter tokens first, which puts item 2 before item 10.
func comparePointers(a, b string) int {
	for a != b {
		if a == "" || b == "" {
			return cmp.Compare(len(a), len(b))
		}
		var left, right string
		left, a, _ = strings.Cut(a, "/")
		right, b, _ = strings.Cut(b, "/")
		if order := cmp.Or(cmp.Compare(len(left), len(right)), strings.Compare(left, right)); order != 0 {
			return order
		}
	}
	return 0
}
