package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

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
	// A surrogate with no pair is lawful JSON, and a repeated key gets our own words.
	d := decoder{tokens: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))}
	if value, err = d.value(1); err != nil {
		at := len(data) - len(bytes.TrimLeft(data[d.before:], " \t\r\n,:"))
		return nil, 0, fmt.Errorf("%s: %w", jsonfile.Position(data, at), err)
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

// decoder builds a value from tokens.
type decoder struct {
	tokens *jsontext.Decoder
	count  int
	before int64 // the end of the token before the last one read
}

func (d *decoder) next() (jsontext.Token, error) {
	d.before = d.tokens.InputOffset()
	return d.tokens.ReadToken()
}

func (d *decoder) value(depth int) (any, error) {
	token, err := d.next()
	switch d.count++; {
	case err != nil:
		return nil, err
	case d.count > maxValues:
		return nil, fmt.Errorf("more than %d values; write fewer", maxValues)
	case depth > maxDepth:
		return nil, fmt.Errorf("nested more than %d levels deep; flatten it", maxDepth)
	}
	switch token.Kind() {
	case '{':
		return d.object(depth)
	case '[':
		return d.array(depth)
	case '"':
		return token.String(), nil
	case 't', 'f':
		return token.Bool(), nil
	case '0':
		if number := token.String(); isModest(number) {
			return json.Number(number), nil
		}
		return nil, fmt.Errorf("a number has more than %d digits or an exponent past %[1]d; write it as a string", maxDigits)
	}
	return nil, nil
}

func (d *decoder) object(depth int) (any, error) {
	object := map[string]any{}
	for {
		token, err := d.next()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		if _, taken := object[key]; taken {
			return nil, fmt.Errorf("the key %q appears twice in one object; keep one", text.Prefix(key, 100))
		}
		if object[key], err = d.value(depth + 1); err != nil {
			return nil, err
		}
	}
}

func (d *decoder) array(depth int) (any, error) {
	array := []any{}
	for d.tokens.PeekKind() != ']' {
		item, err := d.value(depth + 1)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := d.next()
	return array, err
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
