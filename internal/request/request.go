// Package request reads what a run is asked to do, however it was given.
package request

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"bot/assembly"
)

// MaxBytes is the size of the largest request.
const MaxBytes = assembly.MaxRequestBytes

const plainExt = ".txt"

// Request is the bytes that a run's first stage receives.
type Request struct {
	Bytes []byte
	Ext   string // with its dot
	Via   string // "argument", "task" or "stdin"
}

// Read returns the one request of an invocation: its task file's body, else its
// argument, else what stdin holds. Either of the first two may be nil, and
// stdin is not touched unless both are.
func Read(argument *string, task *assembly.Task, stdin *os.File) (Request, error) {
	switch {
	case task != nil && len(bytes.TrimSpace(task.Body)) == 0:
		return Request{}, refuse("The task file holds no request. Write it below any frontmatter, outside HTML comments, and save the file.")
	case task != nil:
		return admit(Request{task.Body, cmp.Or(task.Ext, plainExt), "task"})
	case argument != nil && *argument == "":
		return Request{}, refuse("The request is empty. If it comes from a shell variable, check that the variable is set.")
	case argument != nil:
		return admit(Request{[]byte(*argument), plainExt, "argument"})
	}
	const none = "There is no request. Give it as a quoted argument, as @FILE, or on standard input."
	if term.IsTerminal(int(stdin.Fd())) {
		return Request{}, refuse(none)
	}
	piped, err := io.ReadAll(io.LimitReader(stdin, MaxBytes+1))
	if err != nil {
		return Request{}, refuse(fmt.Sprintf("The request cannot be read (%v). Give standard input a file or a pipe.", err))
	}
	if len(piped) == 0 {
		return Request{}, refuse(none)
	}
	return admit(Request{piped, plainExt, "stdin"})
}

func admit(r Request) (Request, error) {
	if err := CheckSize(int64(len(r.Bytes))); err != nil {
		return Request{}, err
	}
	return r, nil
}

// CheckSize refuses a request of that many bytes if it is too large.
func CheckSize(size int64) error {
	if size > MaxBytes {
		return refuse("The request is over 4,194,304 bytes. Leave the material in a file in the workspace and name it in the request.")
	}
	return nil
}

func refuse(message string) error {
	return assembly.Refusals{{Code: "request-invalid", Path: "request", Message: message}}
}
