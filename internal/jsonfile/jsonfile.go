// Package jsonfile decodes JSON that people write, with errors they can act on,
// and encodes JSON that they read.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"unicode/utf8"
)

// Decode is json.Unmarshal past a byte order mark. Its errors name the line or
// field at fault and quote nothing from the file, which may hold keys.
func Decode(data []byte, into any) error {
	data = TrimBOM(data)
	if !utf8.Valid(data) {
		return errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("it is empty")
	}
	err := json.Unmarshal(data, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not valid JSON at %s: %s", Position(data, int(syntax.Offset)-1), expectation(syntax))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return fmt.Errorf("it must be %s", Kind(mismatch.Type))
		}
		return fmt.Errorf("%q must be %s", mismatch.Field, Kind(mismatch.Type))
	}
	return err
}

// TrimBOM drops the byte order mark that some editors write.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// expectation is the parser's complaint without the character it quotes.
func expectation(err *json.SyntaxError) string {
	rest, quoted := bytes.CutPrefix([]byte(err.Error()), []byte("invalid character '"))
	if !quoted {
		return err.Error()
	}
	_, context, _ := bytes.Cut(rest, []byte("' "))
	return "unexpected character " + string(context)
}

// Kind says what JSON a type takes, as in "a string".
func Kind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

// Position spells an offset as a line and a column.
func Position(data []byte, offset int) string {
	before := data[:min(max(offset, 0), len(data))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
}
