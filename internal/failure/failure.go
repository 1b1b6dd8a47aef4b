// Package failure is the error that a command ends with: what went wrong, in
// the terms of the JSON error document, and the exit code that goes with it.
package failure

import (
	"errors"
	"fmt"
)

// Code is the kind of a failure. It decides the exit code.
type Code string

// The codes of the error document.
const (
	RequestInvalid   Code = "request-invalid"
	CursorInvalid    Code = "cursor-invalid"
	CursorConflict   Code = "cursor-conflict"
	HomeNotFound     Code = "home-not-found"
	HomeInvalid      Code = "home-invalid"
	StateNotReached  Code = "state-not-reached"
	DependencyFailed Code = "dependency-failed"
	IntegrityFailed  Code = "integrity-failed"
)

// Exit is the exit code of a command that fails with c.
func (c Code) Exit() int {
	switch c {
	case RequestInvalid, CursorInvalid:
		return 2
	case CursorConflict:
		return 3
	case DependencyFailed:
		return 4
	case IntegrityFailed:
		return 5
	default:
		return 1
	}
}

// Error is a failed command. Its message names the cause and the mend; it may
// quote anyone's text, because it is made inert where it is printed.
type Error struct {
	Code      Code
	Cause     string // such as "run-missing"
	Message   string
	Retryable bool
	Details   any // encodes as a JSON object; nil for none
	Exit      int

	wrapped error
}

// New returns a failure whose message is formatted as by fmt.Errorf, %w included.
func New(code Code, cause, format string, args ...any) *Error {
	wrapped := fmt.Errorf(format, args...)
	return &Error{
		Code: code, Cause: cause, Message: wrapped.Error(),
		Retryable: code == DependencyFailed, Exit: code.Exit(), wrapped: wrapped,
	}
}

// Request is a command line that is wrong: exit 2.
func Request(cause, format string, args ...any) *Error {
	return New(RequestInvalid, cause, format, args...)
}

// NotFound is something asked for that is not there: exit 1.
func NotFound(cause, format string, args ...any) *Error {
	return New(HomeNotFound, cause, format, args...)
}

// Dependency is something beneath the command that may work next time: exit 4.
func Dependency(cause, format string, args ...any) *Error {
	return New(DependencyFailed, cause, format, args...)
}

// Filesystem is the Dependency failure of a file operation.
func Filesystem(format string, args ...any) *Error {
	return Dependency("filesystem-error", format, args...)
}

// Integrity is retained state, or a result, that is unsafe or corrupt: exit 5.
func Integrity(cause, format string, args ...any) *Error {
	return New(IntegrityFailed, cause, format, args...)
}

// From returns the failure in err's chain. An error that nobody classified is
// taken for what it nearly always is, a failed file operation.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return Filesystem("%w", err)
}

// WithDetails sets the document's details and returns e.
func (e *Error) WithDetails(details any) *Error {
	e.Details = details
	return e
}

func (e *Error) Error() string { return e.Message }

// Unwrap gives errors.Is and errors.As what the message wrapped with %w.
func (e *Error) Unwrap() error { return e.wrapped }
