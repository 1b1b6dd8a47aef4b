package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"bot/internal/text"
)

// Limits on one piece of YAML. They also hold with its aliases expanded.
const (
	MaxYAMLBytes  = 1 << 20
	MaxYAMLValues = 100_000
	MaxYAMLDepth  = 64
)

// ParseYAML reads a whole file as one YAML mapping, which may be empty.
func ParseYAML(data []byte) (Mapping, error) {
	if err := checkMark(data); err != nil {
		return nil, err
	}
	return parseMapping(data, 0)
}

// parseMapping reads YAML that has the given number of lines above it.
func parseMapping(data []byte, above int) (Mapping, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	if len(data) > MaxYAMLBytes {
		return nil, &Error{above + 1, "The YAML is over the limit of " + text.Size(MaxYAMLBytes) + ". Shorten it."}
	}
	if err := checkCharacters(data, above); err != nil {
		return nil, err
	}
	root, err := decode(data, above)
	if root == nil {
		return nil, err
	}
	value, err := (&typer{above: above}).value(root, 0)
	if err != nil {
		return nil, err
	}
	if value.Kind != Map && (value.Kind != Null || value.Text != "") {
		return nil, &Error{value.Line, "The YAML is not a mapping. Write each key as `key: value`, with a space after the colon."}
	}
	return value.Fields, nil
}

// checkCharacters finds the line of a byte that the YAML library would refuse
// without saying where.
func checkCharacters(data []byte, above int) error {
	number := above
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) {
			return &Error{number, "This line is not UTF-8. Save the file as UTF-8."}
		}
		if bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' && r != '\n' }) {
			return &Error{number, "This line holds a control character. Remove it, and save the file as UTF-8."}
		}
	}
	return nil
}

// decode returns no node for YAML that is only comments.
func decode(data []byte, above int) (*yaml.Node, error) {
	if rest, ok := bytes.CutPrefix(data, []byte("%YAML 1.2")); ok {
		data = append([]byte("%YAML 1.1"), rest...) // the library knows no other, and the types are ours
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err == nil {
		err = decoder.Decode(&second)
	}
	switch {
	case errors.Is(err, io.EOF):
		return first.Content[0], nil
	case err == nil:
		return nil, &Error{above + second.Line, "A second YAML document starts here. Remove this line, so that the keys form one mapping."}
	}
	return nil, syntaxError(err, data, above)
}

const noBreakSpace = "This line has a no-break space (U+00A0), which YAML reads as text. Retype it as an ordinary space."

func syntaxError(err error, data []byte, above int) error {
	problem, number := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if rest, ok := strings.CutPrefix(problem, "line "); ok {
		digits, after, _ := strings.Cut(rest, ": ")
		number, _ = strconv.Atoi(digits)
		problem = after
	}
	// The library names the line of a fault or, for some kinds, the one before.
	lines := strings.Split(string(data), "\n")
	for i, line := range lines[:min(number+1, len(lines))] {
		if strings.Contains(line, ":\u00a0") || strings.HasPrefix(strings.TrimLeft(line, " "), "\u00a0") {
			return &Error{above + i + 1, noBreakSpace}
		}
	}
	for n := max(number, 1); n <= min(number+1, len(lines)); n++ {
		if mend := mendLine(lines[n-1]); mend != "" {
			return &Error{above + n, mend}
		}
	}
	return &Error{above + number, "The YAML does not parse (" + text.Prefix(problem, 200) + "). Fix it here or just below."}
}

// mendLine knows the slips that people make most: a pasted fence, a tab, and text that needs quotes.
func mendLine(line string) string {
	if strings.HasPrefix(line, "```") {
		return "This is a Markdown code fence, not YAML. Remove it and the one that closes it."
	}
	if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
		return "YAML cannot be indented with a tab. Use spaces."
	}
	key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
	value = strings.TrimSpace(value)
	if value == "" || len(line) > 2000 || strings.ContainsAny(value[:1], `[{"'|>&`) || yaml.Unmarshal([]byte("k: "+value), new(yaml.Node)) == nil {
		return ""
	}
	return fmt.Sprintf("YAML reads punctuation in this value as syntax. Quote it: %s: %q", key, value)
}

// typer turns nodes into values. Its limits also stop an alias that holds itself.
type typer struct{ above, values, bytes int }

func (t *typer) value(node *yaml.Node, depth int) (Value, error) {
	v := Value{Line: t.above + node.Line}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	t.values, t.bytes = t.values+1, t.bytes+len(node.Value)
	if t.values > MaxYAMLValues || t.bytes > MaxYAMLBytes {
		return v, &Error{v.Line, fmt.Sprintf("The YAML is over %d values or %s once its aliases are expanded. Shorten it.", MaxYAMLValues, text.Size(MaxYAMLBytes))}
	}
	if depth > MaxYAMLDepth {
		return v, &Error{v.Line, fmt.Sprintf("The YAML nests over %d levels deep. Flatten it.", MaxYAMLDepth)}
	}
	var err error
	switch node.Kind {
	case yaml.MappingNode:
		v.Kind = Map
		v.Fields, err = t.fields(node.Content, depth+1)
	case yaml.SequenceNode:
		v.Kind = List
		v.Items = make([]Value, len(node.Content))
		for i := 0; i < len(v.Items) && err == nil; i++ {
			v.Items[i], err = t.value(node.Content[i], depth+1)
		}
	default:
		v.Kind, v.Text = scalarKind(node), node.Value
	}
	return v, err
}

func (t *typer) fields(nodes []*yaml.Node, depth int) (Mapping, error) {
	fields := make(Mapping, 0, len(nodes)/2)
	seen := map[string]int{}
	for i := 0; i+1 < len(nodes); i += 2 {
		key, err := t.value(nodes[i], depth)
		if err != nil {
			return nil, err
		}
		if key.Kind == List || key.Kind == Map {
			return nil, &Error{key.Line, "A key here is a list or a mapping. Quote text that starts with [ or {."}
		}
		if strings.HasPrefix(key.Text, "\u00a0") { // indented so, it would pass for a key of the level above
			return nil, &Error{key.Line, noBreakSpace}
		}
		if first, repeated := seen[key.Text]; repeated {
			return nil, &Error{key.Line, fmt.Sprintf("The key %q is already on line %d. Remove one of them.", text.Prefix(key.Text, 80), first)}
		}
		seen[key.Text] = key.Line
		value, err := t.value(nodes[i+1], depth)
		if err != nil {
			return nil, err
		}
		fields = append(fields, Field{key.Text, key.Line, value})
	}
	return fields, nil
}

func scalarKind(node *yaml.Node) Kind {
	if node.Style != 0 && node.Tag == "!!str" { // quoted, a block, or tagged so
		return String
	}
	return plainKind(node.Value)
}
