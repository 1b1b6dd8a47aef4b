// Package cli is what every command shares: the common options, the checking
// of a command line, the JSON documents, and how a result or an error becomes
// output and an exit code.
//
// A command prints to cmd.OutOrStdout and cmd.ErrOrStderr and returns an error.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"bot/internal/failure"
	"bot/internal/home"
)

// Status ends a command with an exit code and prints nothing, for a command
// that has already said all there is to say.
type Status int

func (s Status) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// Main runs the command that args name, of those that build gives, and returns the exit code.
func Main(build func() *cobra.Command, args []string) int {
	// Caught, a closed pipe is an error from write. Ignored, it would also be
	// ignored by every child, where it is what ends `yes | head`.
	var catching sync.WaitGroup // it starts two threads, which takes as long as build
	catching.Go(func() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) })
	root := build()
	catching.Wait()

	out := &stdout{file: os.Stdout}
	root.SetOut(out)
	root.SetErr(os.Stderr)
	root.PersistentFlags().String("home", "", "the home `DIR` (default $BOT_HOME, else ~/.local/share/bot)")
	root.PersistentFlags().BoolP("json", "j", false, "answer with one line of JSON")
	_ = root.MarkPersistentFlagDirname("home") // declared just above

	cmd, err := execute(root, args)
	if out.err != nil && errors.Is(err, out.err) && !errors.As(err, new(Status)) {
		err = nil // judged below, as a delivery
	}
	exit := report(cmd, err)
	if out.err == nil || errors.Is(out.err, syscall.EPIPE) {
		return exit
	}
	undelivered := failure.Filesystem("the result was not delivered: %w", out.err)
	undelivered.Exit, undelivered.Retryable = 2, false // the work is done; doing it again may cost money
	if code := report(cmd, undelivered); exit == 0 {
		return code
	}
	return exit
}

// stdout stops at its first failure, so that what arrived is always a prefix of
// the result, and remembers why.
type stdout struct {
	file io.Writer
	err  error
}

func (s *stdout) Write(p []byte) (n int, err error) {
	if s.err == nil && len(p) > 0 {
		n, s.err = s.file.Write(p)
	}
	return n, s.err
}

// UntilSignalled is for work that must tidy up before a signal ends the process.
func UntilSignalled(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(cmd.Context(), signals...)
}

// JSON reports whether --json was given.
func JSON(cmd *cobra.Command) bool {
	asked, _ := cmd.Root().PersistentFlags().GetBool("json")
	return asked
}

// Home locates the home that --home or the environment names.
func Home(cmd *cobra.Command) (home.Home, error) {
	flag, _ := cmd.Root().PersistentFlags().GetString("home")
	return home.Locate(flag)
}

// operation is a command's dotted name, such as "run.list".
func operation(cmd *cobra.Command) string {
	return strings.ReplaceAll(strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" "), " ", ".")
}
