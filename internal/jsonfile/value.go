package jsonfile

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// Line encodes a value on one line, newline included, with <, > and & as they are.
func Line(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// Escaped spells s as Line does between its quotes.
func Escaped(s string) string {
	line, _ := Line(s) // any string encodes
	return string(line[1 : len(line)-len("\"\n")])
}

// At follows a JSON pointer, as a URL has it after "#/", into a decoded value.
func At(node any, pointer string) (_ any, found bool) {
	for token := range strings.SplitSeq(pointer, "/") {
		if plain, err := url.PathUnescape(token); err == nil {
			token = plain
		}
		found = false
		switch parent := node.(type) {
		case map[string]any:
			node, found = parent[strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")]
		case []any:
			if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(parent) {
				node, found = parent[i], true
			}
		}
		if !found {
			return nil, false
		}
	}
	return node, true
}
