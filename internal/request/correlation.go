package request

import (
	"unicode/utf8"

	"bot/internal/failure"
)

const maxCorrelation = 256

// Correlation is the caller's opaque label for a run. A pointer to it is the
// value of --correlation.
type Correlation string

// Set accepts 1 to 256 bytes of UTF-8.
func (c *Correlation) Set(value string) error {
	switch {
	case value == "":
		return failure.Request("value-empty", "--correlation has an empty value; give it one or leave it out")
	case len(value) > maxCorrelation:
		return failure.Request("value-oversized", "--correlation is %d bytes; give at most %d", len(value), maxCorrelation)
	case !utf8.ValidString(value):
		return failure.Request("value-invalid", "--correlation is not UTF-8, so the record could not keep it exactly; encode it as text")
	}
	*c = Correlation(value)
	return nil
}

func (c *Correlation) String() string { return string(*c) }

// Type names the value in help.
func (*Correlation) Type() string { return "string" }
