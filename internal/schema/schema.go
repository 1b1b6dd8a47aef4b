// Package schema holds a stage's output to its schema.json or schema.md.
package schema

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"bot/internal/text"
)

const (
	// MaxSourceBytes is the largest schema file.
	MaxSourceBytes = 1 << 20
	// MaxOutputBytes is the largest output that a JSON schema judges.
	MaxOutputBytes = 128 << 20

	maxProblems     = 20
	maxProblemBytes = 400
)

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	Ext    string // the output's extension: ".json" or ".md"
	Source string // what the agent is shown

	check func(context.Context, io.Reader) ([]string, error)
}

// Check judges an output. Problems is empty on a pass, and otherwise a short
// list that is the same on every run. An error means the output was not judged:
// it could not be read, or ctx ended.
func (s *Schema) Check(ctx context.Context, output io.Reader) (problems string, err error) {
	found, err := s.check(ctx, cancellable{ctx, output})
	if err != nil {
		return "", err
	}
	var list strings.Builder
	for _, problem := range found[:min(len(found), maxProblems)] {
		list.WriteString("- " + oneLine(problem) + "\n")
	}
	if more := len(found) - maxProblems; more > 0 {
		fmt.Fprintf(&list, "- and %d more\n", more)
	}
	return list.String(), nil
}

func oneLine(problem string) string { return text.Clip(text.Inert(problem), maxProblemBytes) }

func checkSourceSize(data []byte) error {
	if len(data) > MaxSourceBytes {
		return fmt.Errorf("the schema is larger than %s; shorten it", text.Size(MaxSourceBytes))
	}
	return nil
}

func isOneOf(word string, words ...string) bool { return slices.Contains(words, word) }

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
