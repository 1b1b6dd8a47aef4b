package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/shelf"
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
