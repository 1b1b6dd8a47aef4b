package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/shelf"
	"bot/internal/text"
)

// What the commands that manage assemblies have in common.

func managerOf(cmd *cobra.Command) (m shelf.Manager, err error) {
	if m.Home, err = cli.Home(cmd); err != nil {
		return m, err
	}
	if m.CallerDir, err = callerDir(); err != nil {
		return m, err
	}
	m.MayPrompt = term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
	m.Warn = func(format string, args ...any) { warnf(cmd, format, args...) }
	return m, nil
}

// untilSignalled lets a fetch stop git and remove its files before the process ends.
func untilSignalled(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(cmd.Context(), signals...)
}

// surveyTarget reads an assembly without asking for what only a run needs.
func surveyTarget(cmd *cobra.Command, target string) (*assembly.Plan, error) {
	m, err := managerOf(cmd)
	if err != nil {
		return nil, err
	}
	plan, refusals := assembly.Survey(assembly.Invocation{Target: target, Home: m.Home.Dir, CallerDir: m.CallerDir})
	if refusals != nil {
		return nil, refusals
	}
	return plan, nil
}

// warnf tells a person, but not a program that asked for JSON.
func warnf(cmd *cobra.Command, format string, args ...any) {
	if !cli.JSON(cmd) {
		sayf(cmd.ErrOrStderr(), "bot: "+format, args...)
	}
}

// sayf prints one line that may hold anyone's text.
func sayf(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, text.Inert(fmt.Sprintf(format, args...)))
}
