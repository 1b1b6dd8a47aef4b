package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bot/internal/secrets"
)

// BashCall is a call of the bash tool.
type BashCall struct {
	Command string
	Timeout time.Duration // 0 for none
}

// ParseBash reads the arguments of the bash tool. An error is for the agent.
func ParseBash(arguments json.RawMessage) (BashCall, error) {
	var args struct {
		Command string `json:"command"`
		Timeout number `json:"timeout"`
	}
	switch err := decode(arguments, &args); {
	case err != nil:
		return BashCall{}, err
	case isBlank(args.Command):
		return BashCall{}, errors.New("command is required")
	case strings.ContainsRune(args.Command, 0):
		return BashCall{}, errors.New(`command holds a NUL character; spell it as printf '\0'`)
	case args.Timeout < 0:
		return BashCall{}, errors.New("timeout must be a positive number of seconds")
	}
	seconds := min(float64(args.Timeout), math.MaxInt32)
	return BashCall{args.Command, time.Duration(math.Ceil(seconds * float64(time.Second)))}, nil
}

// BashEnd is how a command ended.
type BashEnd struct {
	Code     int
	Signal   syscall.Signal // 0 if it exited
	TimedOut time.Duration  // the timeout it crossed, or 0
}

func (e BashEnd) failure() string {
	switch {
	case e.TimedOut > 0:
		return fmt.Sprintf("Command timed out after %g seconds", e.TimedOut.Seconds())
	case e.Signal != 0:
		return fmt.Sprintf("Command was killed by signal %d %s", e.Signal, unix.SignalName(e.Signal))
	case e.Code != 0:
		return fmt.Sprintf("Command exited with code %d", e.Code)
	}
	return ""
}

// BashOutput takes a command's output, however long, and masks it. It is safe
// for concurrent use. End it with Result or Close; later writes are dropped.
type BashOutput struct {
	mu     sync.Mutex
	masker *secrets.Masker
	masked *secrets.Writer // onto tail, from the first write
	tail   tail
	closed bool
}

// NewBashOutput returns the output of one command.
func (w *Workspace) NewBashOutput() *BashOutput {
	return &BashOutput{masker: w.Masker, tail: tail{spill: spill{dir: w.SpillDir, name: "bash"}}}
}

// Write never fails: a full disk costs the fuller copy, not the command.
func (o *BashOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return len(p), nil
	}
	if o.masked == nil {
		o.masked = o.masker.Writer(&o.tail)
	}
	return o.masked.Write(p)
}

// Result ends the output and answers the call.
func (o *BashOutput) Result(end BashEnd) Result {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.masked != nil {
		_ = o.masked.Flush() // a tail never fails
	}
	shown := o.tail.finish()
	o.closed = true
	if failure := end.failure(); failure != "" {
		return Fail("%s", withNote(shown, strings.TrimSpace(failure)))
	}
	return Say(shown)
}

// Close ends an output whose result nobody wants. It may follow Result.
func (o *BashOutput) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.tail.spill.close()
}
