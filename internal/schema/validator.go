package schema

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

var (
	errEndless = errors.New("a $ref leads back to itself without going into the value; break the cycle")
	errTangled = errors.New("checking it takes too many steps; nest the value less deeply")
)

// validator is one compiled copy of a schema, with the state of the check that
// holds it. The library calls it back after every subschema it applies.
type validator struct {
	root *jsonschema.Schema

	ctx          context.Context
	stepsLeft    int
	backtracking time.Duration
}

// abandon unwinds the library, whose callbacks have no way to stop it.
type abandon struct{ why error }

// validate judges value. An honest check meets each of the given pairs of value
// and subschema about once; alternatives within alternatives can take for ever.
func (v *validator) validate(ctx context.Context, value any, pairs int) (err error) {
	v.ctx, v.stepsLeft, v.backtracking = ctx, 100_000+8*pairs, 0
	defer func() {
		v.ctx = nil
		switch r := recover().(type) {
		case nil:
		case abandon:
			err = r.why
		default:
			panic(r)
		}
	}()
	err = v.root.Validate(value)
	if _, ok := errors.AsType[jsonschema.InfiniteLoopError](err); ok {
		return errEndless
	}
	return err
}

func (v *validator) step() {
	if v.stepsLeft--; v.stepsLeft < 0 {
		panic(abandon{errTangled})
	}
	if err := v.ctx.Err(); err != nil {
		panic(abandon{err})
	}
}

// keywords is the part of one subschema that the library does not judge.
type keywords struct {
	*validator
	pattern    *pattern
	byPattern  []patternProperty
	named      map[string]any
	additional *jsonschema.Schema
}

type patternProperty struct {
	name   *pattern
	schema *jsonschema.Schema
}

// Compile implements jsonschema.ExtCompiler.
func (v *validator) Compile(c jsonschema.CompilerContext, schema map[string]any) (_ jsonschema.ExtSchema, err error) {
	k := &keywords{validator: v}
	if source, ok := schema[ownPattern].(string); ok {
		if k.pattern, err = compilePattern(source); err != nil {
			return nil, err
		}
	}
	patterns, ok := schema[ownPatternProperties].(map[string]any)
	if !ok {
		return k, nil
	}
	for _, source := range slices.Sorted(maps.Keys(patterns)) {
		var p patternProperty
		if p.name, err = compilePattern(source); err != nil {
			return nil, err
		}
		if p.schema, err = c.Compile(ownPatternProperties+"/"+escapeToken(source), false); err != nil {
			return nil, err
		}
		k.byPattern = append(k.byPattern, p)
	}
	if _, ok := schema["additionalProperties"]; ok {
		k.named, _ = schema["properties"].(map[string]any)
		k.additional, err = c.Compile("additionalProperties", false)
	}
	return k, err
}

// Validate implements jsonschema.ExtSchema.
func (k *keywords) Validate(c jsonschema.ValidationContext, value any) error {
	k.step()
	switch value := value.(type) {
	case string:
		if k.pattern != nil && !k.matches(k.pattern, value) {
			return c.Error("pattern", "must match the pattern %s", k.pattern.source)
		}
	case map[string]any:
		if k.byPattern != nil || k.additional != nil {
			return k.validateProperties(c, value)
		}
	}
	return nil
}

func (k *keywords) validateProperties(c jsonschema.ValidationContext, object map[string]any) error {
	var failures []error
	apply := func(schema *jsonschema.Schema, name string) {
		c.EvaluatedProp(name)
		token := escapeToken(name)
		if token == "" {
			token = `""` // to the library, no token means the object itself
		}
		if err := c.Validate(schema, "patternProperties", object[name], token); err != nil {
			failures = append(failures, err)
		}
	}
	for name := range object {
		_, covered := k.named[name]
		for _, p := range k.byPattern {
			if k.matches(p.name, name) {
				covered = true
				apply(p.schema, name)
			}
		}
		if !covered && k.additional != nil {
			apply(k.additional, name)
		}
	}
	if failures == nil {
		return nil
	}
	return jsonschema.ValidationError{}.Group(c.Error("", ""), failures...)
}

// escapeToken spells one step of a JSON pointer as the library does.
func escapeToken(token string) string {
	return url.PathEscape(strings.ReplaceAll(strings.ReplaceAll(token, "~", "~0"), "/", "~1"))
}
