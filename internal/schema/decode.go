package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"bot/internal/jsonfile"
	"bot/internal/text"
)

// Limits on a JSON document, schema or output. The validator does exact
// arithmetic, so a number costs as much as its digits written out in full.
const (
	maxDepth  = 128
	maxValues = 10_000_000
	maxDigits = 1000
)

var errNotUTF8 = errors.New("the file is not UTF-8; save it as UTF-8")

// decode reads one JSON value and counts the values in it. Unlike
// encoding/json it refuses duplicate keys, which two readers could resolve
// differently, and whatever is past the limits.
func decode(data []byte) (value any, count int, err error) {
	if err := checkSyntax(data); err != nil {
		return nil, 0, err
	}
	d := decoder{source: string(data)}
	if value, err = d.value(1); err != nil {
		return nil, 0, fmt.Errorf("%s: %w", jsonfile.Position(data, d.at), err)
	}
	return value, d.count, nil
}

func checkSyntax(data []byte) error {
	switch trimmed := bytes.TrimSpace(data); {
	case len(trimmed) == 0:
		return errors.New("the file is empty; write one JSON value")
	case bytes.HasPrefix(data, []byte("\uFEFF")):
		return errors.New("the file starts with a byte-order mark; save it as UTF-8 without one")
	case !utf8.Valid(data):
		return errNotUTF8
	case bytes.HasPrefix(trimmed, []byte("```")):
		return errors.New("the file starts with a code fence; write the JSON alone")
	case json.Valid(data):
		return nil
	}
	err := json.Unmarshal(data, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: not valid JSON: %w", jsonfile.Position(data, int(syntax.Offset)-1), err)
	}
	return err
}

// decoder builds the value of a source that is known to be valid JSON.
type decoder struct {
	source    string
	at, count int
}

// peek moves to the next token; in valid JSON the separators carry no news.
func (d *decoder) peek() byte {
	for {
		if c := d.source[d.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
		d.at++
	}
}

func (d *decoder) value(depth int) (any, error) {
	first := d.peek()
	if d.count++; d.count > maxValues {
		return nil, fmt.Errorf("more than %d values; write fewer", maxValues)
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("nested more than %d levels deep; flatten it", maxDepth)
	}
	switch first {
	case '{':
		return d.object(depth)
	case '[':
		return d.array(depth)
	case '"':
		return d.string()
	}
	return d.literal()
}

func (d *decoder) object(depth int) (any, error) {
	object := map[string]any{}
	for d.at++; d.peek() != '}'; {
		start := d.at
		key, err := d.string()
		if err != nil {
			return nil, err
		}
		if _, taken := object[key]; taken {
			d.at = start
			return nil, fmt.Errorf("the key %q appears twice in one object; keep one", text.Prefix(key, 100))
		}
		if object[key], err = d.value(depth + 1); err != nil {
			return nil, err
		}
	}
	d.at++
	return object, nil
}

func (d *decoder) array(depth int) (any, error) {
	array := []any{}
	for d.at++; d.peek() != ']'; {
		item, err := d.value(depth + 1)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	d.at++
	return array, nil
}

func (d *decoder) string() (string, error) {
	start, escaped := d.at, false
	for d.at++; d.source[d.at] != '"'; d.at++ {
		if d.source[d.at] == '\\' {
			escaped = true
			d.at++
		}
	}
	d.at++
	if !escaped {
		return d.source[start+1 : d.at-1], nil
	}
	var s string
	err := json.Unmarshal([]byte(d.source[start:d.at]), &s)
	return s, err
}

func (d *decoder) literal() (any, error) {
	word := d.source[d.at:]
	if end := strings.IndexAny(word, ",]} \t\r\n"); end >= 0 {
		word = word[:end]
	}
	var value any
	switch word {
	case "null":
	case "true", "false":
		value = word == "true"
	default:
		if !isModest(word) {
			return nil, fmt.Errorf("a number has more than %d digits or an exponent past %[1]d; write it as a string", maxDigits)
		}
		value = json.Number(word)
	}
	d.at += len(word)
	return value, nil
}

func isModest(number string) bool {
	if len(number) > maxDigits {
		return false
	}
	e := strings.IndexAny(number, "eE")
	if e < 0 {
		return true
	}
	exponent, err := strconv.Atoi(number[e+1:])
	return err == nil && -maxDigits <= exponent && exponent <= maxDigits
}
