package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/home"
)

// invocation is the command line of a command that reads an assembly.
type invocation struct {
	assembly.Invocation
	home     home.Home
	argument *string // the request, when it is neither a task file nor stdin
}

type ladderOption struct{ name, usage string }

// ladderOptions go to the assembly's reader, which judges their values.
var ladderOptions = []ladderOption{
	{"intelligence", "use the home's intelligence `NAME`, except in subflows and FANOUT items"},
	{"timeout", "allow each agent, gate and hook `SECONDS` (default 3600), except in subflows and FANOUT items"},
	{"retries", "send an agent back at most `N` times (default 2), except in subflows and FANOUT items"},
	{"local-context", "what agents get of the workspace's AGENTS.md and skills: `MODE` is ignore, announce or use"},
}

// publicOptions are the format's own for a run. A declared slot takes any other's flag.
var publicOptions = []string{"help", "home", "json", "in", "id-file", "correlation", "script"}

// locatingOptions are part of what a check reads, like the ladder and the slots,
// so the format has a refusal for one without a value.
var locatingOptions = []string{"home", "in"}

// takeInvocation makes cmd read its own words, because which flags exist depends
// on the assembly. Its RunE must pass them to parseInvocation or parseResumed
// before it looks at any option.
func takeInvocation(cmd *cobra.Command) {
	cmd.DisableFlagParsing = true
	cmd.Flags().String("in", "", "work in `DIR` (default: the current directory)")
	_ = cmd.MarkFlagDirname("in") // declared just above
}

// takeLadder offers the command rung's options. Without it they are unknown
// flags, which still reach Invocation.Flags.
func takeLadder(cmd *cobra.Command) {
	for _, option := range ladderOptions {
		cmd.Flags().String(option.name, "", option.usage)
	}
	offerValues(cmd, "local-context", "ignore", "announce", "use")
}

// parseInvocation reads TARGET [REQUEST | @FILE] and sets cmd's options. The
// caller adds Portable. For --help it prints help and returns an
// error that ends the command with exit 0.
func parseInvocation(cmd *cobra.Command, args []string) (invocation, error) {
	inv, positional, err := parseWords(cmd, args, func(_ home.Home, word string) (string, error) { return word, nil })
	switch {
	case err != nil || len(positional) == 1:
		return inv, err
	case len(positional) > 2:
		return inv, refusal("request-invalid", positional[2], "A run takes one request. Put quotes around a request of several words.")
	case positional[1] == "@":
		return inv, refusal("request-invalid", "@", "Name the task file straight after the @, with no space.")
	}
	if file, isTask := strings.CutPrefix(positional[1], "@"); isTask {
		inv.TaskFile = file
	} else {
		inv.argument = &positional[1]
	}
	return inv, nil
}

// parseResumed is parseInvocation for a command whose one argument is a run.
// targetOf gives the assembly and flow of a run, and may also be asked about a
// word that turns out to be a slot's value.
func parseResumed(cmd *cobra.Command, args []string, targetOf func(h home.Home, run string) (string, error)) (invocation, error) {
	inv, positional, err := parseWords(cmd, args, targetOf)
	if err != nil {
		return inv, err
	}
	return inv, cli.Args(1, 1)(cmd, positional)
}

func parseWords(cmd *cobra.Command, args []string, targetOf func(home.Home, string) (string, error)) (invocation, []string, error) {
	line := splitWords(cmd, args, nil)
	if line.has("help") {
		return invocation{}, nil, errors.Join(cmd.Help(), cli.Status(0))
	}
	if line.has("json") { // first, so that every failure takes the form asked for
		_ = cmd.Flags().Set("json", "true")
	}
	inv, err := locate(line, targetOf)
	if added := line.addedOptions(); len(added) > 0 {
		slots := declaredAmong(inv, added)
		// As a slot, a switch takes the next word, so the target may be a later one.
		if other := splitWords(cmd, args, added); len(slots) == 0 && other.first() != line.first() {
			later, laterErr := locate(other, targetOf)
			if slots = declaredAmong(later, added); len(slots) > 0 {
				inv, err = later, laterErr
			}
		}
		line = splitWords(cmd, args, slots)
	}
	flags, lineErr := line.apply()
	switch {
	case lineErr != nil:
		return inv, nil, lineErr
	case len(line.positional) == 0:
		return inv, nil, cli.Args(1, 1)(cmd, nil)
	}
	inv.Flags = flags
	return inv, line.positional, err
}

func declaredAmong(inv invocation, names []string) []string {
	if inv.Target == "" {
		return nil
	}
	return slices.DeleteFunc(assembly.DeclaredSlots(inv.Invocation), func(slot string) bool { return !slices.Contains(names, slot) })
}

// locate fills in what says where the assembly and the workspace are.
func locate(line commandLine, targetOf func(home.Home, string) (string, error)) (inv invocation, err error) {
	if inv.home, err = home.Locate(line.value("home")); err != nil || len(line.positional) == 0 {
		return inv, err
	}
	inv.Home, inv.In, inv.Environ = inv.home.Dir, line.value("in"), os.Environ()
	if inv.CallerDir, err = callerDir(); err != nil {
		return inv, err
	}
	inv.Target, err = targetOf(inv.home, line.first())
	return inv, err
}

func callerDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", failure.Filesystem("find the current directory: %w", err)
	}
	return dir, nil
}

func refusal(code, path, message string) error {
	return assembly.Refusals{{Code: code, Path: path, Message: message}}
}
