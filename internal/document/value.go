package document

import (
	"math"
	"strconv"
	"strings"
)

// Kind is a value's type under the core schema of YAML 1.2, where `yes` and
// `2027-01-02` are strings.
type Kind int

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	List
	Map
)

// Value is a typed YAML value.
type Value struct {
	Kind   Kind
	Line   int
	Text   string  // a scalar as written, without its quotes
	Items  []Value // of a List
	Fields Mapping // of a Map
}

// Field is one key of a mapping, with its value.
type Field struct {
	Key   string
	Line  int
	Value Value
}

// Mapping holds distinct keys in the order written.
type Mapping []Field

// Get finds the value of a key.
func (m Mapping) Get(key string) (Value, bool) {
	for i := range m {
		if m[i].Key == key {
			return m[i].Value, true
		}
	}
	return Value{}, false
}

// Int returns a number that is whole, however it is spelled, and fits an int64.
func (v Value) Int() (int64, bool) {
	switch v.Kind {
	case Int:
		base := 10 // a leading zero does not mean octal
		if strings.HasPrefix(v.Text, "0x") || strings.HasPrefix(v.Text, "0o") {
			base = 0
		}
		n, err := strconv.ParseInt(v.Text, base, 64)
		return n, err == nil
	case Float:
		if f, err := strconv.ParseFloat(v.Text, 64); err == nil && f == math.Trunc(f) && math.Abs(f) <= 1<<53 {
			return int64(f), true
		}
	}
	return 0, false
}

// Bool returns the value of a boolean.
func (v Value) Bool() (value, ok bool) {
	return v.Kind == Bool && strings.EqualFold(v.Text, "true"), v.Kind == Bool
}

// plainKind types a scalar that has no quotes.
func plainKind(s string) Kind {
	switch s {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	case ".nan", ".NaN", ".NAN":
		return Float
	}
	switch {
	case isDigits(unsigned(s)),
		strings.HasPrefix(s, "0o") && madeOf(s[2:], "01234567"),
		strings.HasPrefix(s, "0x") && madeOf(s[2:], "0123456789abcdefABCDEF"):
		return Int
	case isFloat(unsigned(s)):
		return Float
	}
	return String
}

func isFloat(s string) bool {
	if s == ".inf" || s == ".Inf" || s == ".INF" {
		return true
	}
	if e := strings.IndexAny(s, "eE"); e >= 0 {
		if !isDigits(unsigned(s[e+1:])) {
			return false
		}
		s = s[:e]
	}
	whole, fraction, _ := strings.Cut(s, ".")
	return isDigits(whole + fraction)
}

func unsigned(s string) string {
	if s != "" && (s[0] == '+' || s[0] == '-') {
		return s[1:]
	}
	return s
}

func isDigits(s string) bool { return madeOf(s, "0123456789") }

func madeOf(s, alphabet string) bool { return s != "" && strings.Trim(s, alphabet) == "" }
