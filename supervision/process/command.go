// Package process runs child processes so that none outlives the program.
package process

import (
	"io"
	"syscall"
)

// Command is one program to run. It starts in a session of its own, with no
// terminal and, under Run, with stdin at end of file.
type Command struct {
	Path string   // not searched for in PATH
	Args []string // as in exec.Cmd, Args[0] is the program's name; empty means {Path}
	Env  []string // the whole environment: nothing is inherited or deduplicated
	Dir  string   // empty means the caller's directory

	// Output receives stdout and stderr, merged, or under Start stderr alone.
	// Nil discards them.
	Output io.Writer
	// MaxOutput bounds Output; zero means no bound. Crossing it terminates the
	// group, and Output keeps what came before.
	MaxOutput int64
	// Background lets what the program started live on until Scope.Sweep.
	// Without it the output is drained and the group is swept at once.
	Background bool
}

// Exit is how a command ended.
type Exit struct {
	Code   int            // -1 if killed by a signal
	Signal syscall.Signal // the signal that killed it, or zero

	Overflowed bool // it wrote more than MaxOutput
	Unclosed   bool // a descendant held the output open after it exited
	Cancelled  bool // the context ended first
}
