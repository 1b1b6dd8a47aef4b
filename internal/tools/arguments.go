package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"bot/internal/jsonfile"
	"bot/internal/text"
)

// decode reads a call's arguments, and words a mistake for the agent.
func decode(arguments json.RawMessage, into any) error {
	if len(arguments) == 0 {
		return nil
	}
	err := json.Unmarshal(arguments, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("expected %s, not %s", jsonfile.Kind(wrong.Type), wrong.Value)
		}
		return fmt.Errorf("%s must be %s, not %s", wrong.Field, jsonfile.Kind(wrong.Type), wrong.Value)
	}
	return err
}

// number is a numeric argument, which models also send in quotes.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	if err != nil || math.IsNaN(value) {
		return &json.UnmarshalTypeError{Value: brief(string(data)), Type: reflect.TypeFor[float64]()}
	}
	*n = number(value)
	return nil
}

// integer is a number without a fraction.
type integer int

func (i *integer) UnmarshalJSON(data []byte) error {
	var n number
	if err := n.UnmarshalJSON(data); err != nil || float64(n) != math.Trunc(float64(n)) {
		return &json.UnmarshalTypeError{Value: brief(string(data)), Type: reflect.TypeFor[int]()}
	}
	*i = integer(max(min(n, 1<<53), -1<<53))
	return nil
}

// brief is an agent's word, cut short enough to repeat in an error.
func brief(word string) string { return text.Inert(text.Prefix(word, 200)) }

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
