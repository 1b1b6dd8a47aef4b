package schema

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"bot/internal/document"
	"bot/internal/text"
)

// templateTypes are the words that a template's frontmatter may give a key.
var templateTypes = []string{"str", "int", "float", "bool", "list", "date"}

// template lists the keys that an output's frontmatter must have.
type template []requiredKey

type requiredKey struct {
	name string
	kind string // one of templateTypes, or "" for anything
}

// CompileTemplate compiles a schema.md. The error is one line that says what to mend.
func CompileTemplate(data []byte) (*Schema, error) {
	if err := checkSourceSize(data); err != nil {
		return nil, err
	}
	doc, err := document.Parse(data)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, errNotUTF8
	}
	keys := make(template, len(doc.Front))
	for i, field := range doc.Front {
		keys[i].name = field.Key
		switch value := field.Value; {
		case value.Kind == document.Null, value.Kind == document.String && value.Text == "":
		case isOneOf(value.Text, templateTypes...):
			keys[i].kind = value.Text
		default:
			return nil, fmt.Errorf("line %d: the key %q names no type; write one of %s, or leave it blank",
				field.Line, text.Prefix(field.Key, 100), strings.Join(templateTypes, ", "))
		}
	}
	return &Schema{Ext: ".md", Source: strings.ReplaceAll(string(data), "\r\n", "\n"), check: keys.check}, nil
}

func (t template) check(_ context.Context, output io.Reader) ([]string, error) {
	if len(t) == 0 {
		return nil, nil
	}
	head, err := readFrontmatter(output)
	if errors.Is(err, errLongFrontmatter) {
		return []string{err.Error()}, nil
	}
	if err != nil {
		return nil, err
	}
	doc, err := document.Parse(head)
	if err != nil {
		return []string{err.Error()}, nil
	}
	values := make(map[string]document.Value, len(doc.Front))
	for _, field := range doc.Front {
		values[field.Key] = field.Value
	}
	var problems []string
	for _, key := range t {
		value, present := values[key.name]
		if fits, wanted := key.judge(value); !present {
			problems = append(problems, fmt.Sprintf("the frontmatter needs the key %q, with %s", key.name, wanted))
		} else if !fits {
			problems = append(problems, fmt.Sprintf("line %d: the key %q must have %s", value.Line, key.name, wanted))
		}
	}
	return problems, nil
}

func (k requiredKey) judge(value document.Value) (fits bool, wanted string) {
	switch k.kind {
	case "str":
		return value.Kind == document.String, "a string (quote one that looks like another type)"
	case "int":
		_, whole := value.Int()
		return whole || value.Kind == document.Int, "a whole number"
	case "float":
		return value.Kind == document.Float || value.Kind == document.Int, "a number"
	case "bool":
		return value.Kind == document.Bool, "true or false"
	case "list":
		return value.Kind == document.List, "a list"
	case "date":
		_, err := time.Parse(time.DateOnly, value.Text)
		return err == nil, "a date as YYYY-MM-DD"
	}
	return true, "any value"
}

var errLongFrontmatter = errors.New("the frontmatter does not close within its size limit; shorten it, and end it with a line of ---")

// readFrontmatter stops at the closing fence, or at the first line of text if
// that is no opening one.
func readFrontmatter(output io.Reader) ([]byte, error) {
	const limit = document.MaxYAMLBytes + 1024
	lines := bufio.NewReader(io.LimitReader(output, limit))
	var head []byte
	for open := false; ; {
		line, err := lines.ReadBytes('\n')
		head = append(head, line...)
		isFence := string(bytes.TrimRight(line, " \t\r\n")) == "---"
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case open && len(head) == limit:
			return nil, errLongFrontmatter
		case err != nil, open && isFence, !open && !isFence && len(bytes.TrimSpace(line)) > 0:
			return head, nil
		}
		open = open || isFence
	}
}
