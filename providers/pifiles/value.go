package pifiles

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"bot/internal/envvar"
)

// Env is a set of environment variables.
type Env = envvar.Set

// Value is a key or header as Pi's files spell it: "!command", or text in which
// $NAME and ${NAME} are variables and $$ and $! are escapes.
type Value string

// Literal is the value that stands for text itself.
func Literal(text string) Value {
	if text = strings.ReplaceAll(text, "$", "$$"); strings.HasPrefix(text, "!") {
		text = "$" + text
	}
	return Value(text)
}

// IsCommand reports whether resolving the value runs a command.
func (v Value) IsCommand() bool { return strings.HasPrefix(string(v), "!") }

// Variables lists the names that the value, or its command, refers to.
func (v Value) Variables() (names []string) {
	v.expand(func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}

// Resolve returns what the value stands for. An error says why it stands for
// nothing, and quotes neither the value nor a command's output.
func (v Value) Resolve(ctx context.Context, env Env) (resolved string, err error) {
	if v.IsCommand() {
		resolved, err = run(ctx, string(v[1:]), env)
	} else {
		resolved = v.expand(func(name string) string {
			if env[name] == "" && err == nil {
				err = fmt.Errorf("the variable %s is not set", name)
			}
			return env[name]
		})
	}
	if err != nil {
		return "", err
	}
	if resolved = strings.TrimSpace(resolved); resolved == "" {
		return "", errors.New("it is empty")
	}
	return resolved, nil
}

// expand differs from os.Expand in keeping whatever is not a reference, since
// a key may hold any character.
func (v Value) expand(lookup func(name string) string) string {
	var out strings.Builder
	for rest := string(v); ; {
		before, after, found := strings.Cut(rest, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		braced := strings.TrimPrefix(after, "{")
		switch name := leadingName(braced); {
		case strings.HasPrefix(after, "$"), strings.HasPrefix(after, "!"):
			out.WriteByte(after[0])
			rest = after[1:]
		case name != "" && braced == after:
			out.WriteString(lookup(name))
			rest = after[len(name):]
		case name != "" && strings.HasPrefix(braced[len(name):], "}"):
			out.WriteString(lookup(name))
			rest = braced[len(name)+1:]
		default:
			out.WriteByte('$')
			rest = after
		}
	}
}

func leadingName(s string) string {
	for i, c := range []byte(s) {
		if c != '_' && (c|0x20 < 'a' || c|0x20 > 'z') && (i == 0 || c < '0' || c > '9') {
			return s[:i]
		}
	}
	return s
}
