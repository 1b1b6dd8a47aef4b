package pifiles

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"bot/internal/envvar"
)

const (
	commandLimit     = 10 * time.Second
	maxCommandOutput = 64 << 10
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

// run gives a command no input or terminal, and leaves none of its group behind.
func run(ctx context.Context, command string, env Env) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Env = env.Environ()
	var out boundedBuffer
	cmd.Stdout = &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond // a child of it may hold the pipe
	if err := cmd.Start(); err != nil {
		return "", fmt.Errorf("its command could not start: %w", err)
	}
	err := cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // an empty group is the usual case
	switch {
	case out.full:
		return "", errors.New("its command printed more than 64 KiB")
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return out.buffer.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("its command did not finish in %s", commandLimit)
	}
	return "", fmt.Errorf("its command failed: %w", err)
}

type boundedBuffer struct {
	buffer bytes.Buffer
	full   bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = b.buffer.Len()+len(p) > maxCommandOutput; b.full {
		return 0, io.ErrShortWrite
	}
	return b.buffer.Write(p)
}
