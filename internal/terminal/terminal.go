// Package terminal holds a conversation with the person at standard input.
package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"

	"bot/internal/text"
)

const (
	maxLine   = 2047 // with its newline, the bound on what is shown at once
	maxAnswer = 16 << 10
)

// The keys that a terminal in raw mode leaves to us.
const (
	ctrlC     = 0x03
	ctrlD     = 0x04
	backspace = 0x08
	ctrlU     = 0x15
	del       = 0x7f
)

// ErrTooLong is an answer past maxAnswer.
var ErrTooLong = errors.New("the answer is longer than 16 KiB")

// Terminal asks one question at a time. If the person gives up, the error is
// context.Canceled.
type Terminal struct {
	fd    int
	out   io.Writer
	typed func() <-chan byte
}

// Open returns false unless in is a terminal.
func Open(in *os.File, out io.Writer) (*Terminal, bool) {
	fd := int(in.Fd())
	return &Terminal{fd: fd, out: out, typed: sync.OnceValue(func() <-chan byte { return keys(in) })}, term.IsTerminal(fd)
}

// keys reads on its own, because a read of a terminal cannot be cancelled.
func keys(in io.Reader) <-chan byte {
	typed := make(chan byte)
	go func() {
		defer close(typed)
		reader := bufio.NewReader(in)
		for key, err := reader.ReadByte(); err == nil; key, err = reader.ReadByte() {
			typed <- key
		}
	}()
	return typed
}

// Say shows a line, which may hold anyone's text.
func (t *Terminal) Say(line string) { fmt.Fprintln(t.out, text.Prefix(text.Inert(line), maxLine)) }

// Ask returns an answer without the space around it.
func (t *Terminal) Ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(t.out, text.Prefix(text.Inert(question), maxLine))
	return t.read(ctx)
}

// AskSecret is Ask without the echo. It edits the line itself, since a terminal's
// own editing drops the end of a long key.
func (t *Terminal) AskSecret(ctx context.Context, question string) (string, error) {
	state, err := term.MakeRaw(t.fd)
	if err != nil {
		return "", fmt.Errorf("turn off the terminal's echo: %w", err)
	}
	defer func() {
		_ = term.Restore(t.fd, state) // it fails only if the terminal is gone
		fmt.Fprintln(t.out)
	}()
	return t.Ask(ctx, question)
}

func (t *Terminal) read(ctx context.Context) (string, error) {
	var line []byte
	for {
		var key byte
		var open bool
		select {
		case key, open = <-t.typed():
		case <-ctx.Done():
			return "", ctx.Err()
		}
		switch {
		case !open || key == ctrlC || key == ctrlD:
			return "", context.Canceled
		case key == '\r' || key == '\n':
			if len(line) > maxAnswer {
				return "", ErrTooLong
			}
			return strings.TrimSpace(string(line)), nil
		case key == ctrlU:
			line = line[:0]
		case len(line) > maxAnswer: // read on, or the shell would get the rest
		case key == backspace || key == del:
			_, size := utf8.DecodeLastRune(line)
			line = line[:len(line)-size]
		default:
			line = append(line, key)
		}
	}
}
