// Package jsonfile decodes JSON that people write, with errors they can act on,
// and encodes JSON that they read.
package jsonfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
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
		at := max(int(syntax.Offset)-1, 0)
		return fmt.Errorf("it is not valid JSON at %s: %s", Position(data, at), expectation(syntax, data, at))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return fmt.Errorf("it must be %s", Kind(mismatch.Type))
		}
		// The path also holds the Go names of embedded structs.
		keys := slices.DeleteFunc(strings.Split(mismatch.Field, "."), func(key string) bool { return key != "" && unicode.IsUpper(rune(key[0])) })
		return fmt.Errorf("%q must be %s", strings.Join(keys, "."), Kind(mismatch.Type))
	}
	return err
}

// TrimBOM drops the byte order mark that some editors write.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// slip names the mistakes that people make most, if the fault is one of them.
func slip(data []byte, at int) string {
	before, rest := string(bytes.TrimSpace(data[:at])), string(data[at:])
	switch {
	case strings.HasPrefix(rest, "```"):
		return "remove the Markdown code fence"
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"):
		return "remove the comment"
	case strings.HasPrefix(rest, "'"), strings.HasPrefix(rest, "“"):
		return "use straight double quotes"
	case strings.HasSuffix(before, ",") && strings.IndexAny(rest, "]}") == 0:
		return "remove the comma before this bracket"
	}
	return ""
}

// expectation is the parser's complaint without the character it quotes.
func expectation(err *json.SyntaxError, data []byte, at int) string {
	rest, quoted := bytes.CutPrefix([]byte(err.Error()), []byte("invalid character '"))
	if !quoted {
		return err.Error()
	}
	_, context, _ := bytes.Cut(rest, []byte("' "))
	return cmp.Or(slip(data, at), "unexpected character "+string(context))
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
