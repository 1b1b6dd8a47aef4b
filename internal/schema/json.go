package schema

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"bot/internal/text"
)

const (
	// base is the schema's own address. It names no real place, so no message
	// tells an agent where the assembly lives.
	base = "bot:///schema.json"

	// concurrentChecks bounds the compiled copies of one schema, and with them
	// the decoded outputs in memory. Checking waits on nothing but the CPU.
	concurrentChecks = 4
)

// jsonSchema lends each check a validator of its own, because the library has
// no other way to give one check a context and a budget.
type jsonSchema struct {
	document   any // as adapted for the library
	subschemas int
	idle       chan *validator // nil stands for one not compiled yet
}

// CompileJSON compiles a JSON Schema 2020-12 document. The error is one line
// that says what to mend.
func CompileJSON(data []byte) (*Schema, error) {
	if err := checkSourceSize(data); err != nil {
		return nil, err
	}
	document, _, err := decode(data)
	if err != nil {
		return nil, err
	}
	s := &jsonSchema{document: document, idle: make(chan *validator, concurrentChecks)}
	if s.subschemas, err = adapt(document); err != nil {
		return nil, err
	}
	first, err := s.compile()
	if err != nil {
		return nil, errors.New(oneLine(strings.NewReplacer(base, "", ownPrefix, "").Replace(err.Error())))
	}
	s.idle <- first
	for range concurrentChecks - 1 {
		s.idle <- nil
	}
	return &Schema{Ext: ".json", Source: string(data), check: s.check}, nil
}

func (s *jsonSchema) compile() (v *validator, err error) {
	defer func() { // the library asserts types that its metaschema does not check
		if r := recover(); r != nil {
			err = fmt.Errorf("the schema does not compile: %v", r)
		}
	}()
	adapted, err := json.Marshal(s.document)
	if err != nil {
		return nil, err
	}
	v = new(validator)
	compiler := jsonschema.NewCompiler()
	compiler.Draft = jsonschema.Draft2020
	compiler.LoadURL = refuseLoad
	compiler.RegisterExtension(ownPrefix, nil, v)
	if err := compiler.AddResource(base, bytes.NewReader(adapted)); err != nil {
		return nil, err
	}
	if v.root, err = compiler.Compile(base); err != nil {
		return nil, explainCompile(err)
	}
	return v, nil
}

func refuseLoad(url string) (io.ReadCloser, error) {
	return nil, fmt.Errorf("$ref %q points outside the schema; copy what it names under $defs", strings.TrimPrefix(url, "bot:///"))
}

func explainCompile(err error) error {
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return errors.New("not a JSON Schema 2020-12: " + strings.Join(explain(invalid, nil), "; "))
	}
	if _, ok := errors.AsType[jsonschema.InfiniteLoopError](err); ok {
		return errEndless
	}
	if failed, ok := errors.AsType[*jsonschema.SchemaError](err); ok {
		return errors.New(strings.TrimPrefix(failed.Err.Error(), "jsonschema: "))
	}
	return err
}

func (s *jsonSchema) check(ctx context.Context, output io.Reader) ([]string, error) {
	var v *validator
	select {
	case v = <-s.idle:
		defer func() { s.idle <- v }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	data, err := io.ReadAll(io.LimitReader(output, MaxOutputBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxOutputBytes {
		return []string{"the file is larger than " + text.Size(MaxOutputBytes) + "; write less"}, nil
	}
	value, values, err := decode(data)
	if err != nil {
		return []string{err.Error()}, nil
	}
	if v == nil {
		if v, err = s.compile(); err != nil {
			return nil, err
		}
	}
	verdict := v.validate(ctx, value, values*s.subschemas)
	if verdict == nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](verdict); ok {
		return explain(invalid, s.document), nil
	}
	return []string{verdict.Error()}, nil
}
