package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bot/assembly"
	"bot/internal/failure"
	"bot/internal/home"
)

func wordsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "start TARGET"}
	cmd.SetOut(io.Discard)
	takeInvocation(cmd)
	takeLadder(cmd)
	cmd.InitDefaultHelpFlag()
	cmd.Flags().String("home", "", "")
	cmd.Flags().BoolP("json", "j", false, "")
	cmd.Flags().Int("width", 0, "")
	cmd.Flags().Bool("portable", false, "")
	return cmd
}

// understood spells what was made of a command line.
func understood(cmd *cobra.Command, inv invocation, err error) string {
	if refusals, ok := errors.AsType[assembly.Refusals](err); ok {
		return refusals[0].Code + " " + refusals[0].Path
	}
	if failed, ok := errors.AsType[*failure.Error](err); ok {
		return failed.Cause
	}
	if err != nil {
		return err.Error()
	}
	words := []string{inv.Target, fmt.Sprint(inv.Flags)}
	if inv.argument != nil {
		words = append(words, "say:"+*inv.argument)
	}
	if inv.TaskFile != "" {
		words = append(words, "task:"+inv.TaskFile)
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) { words = append(words, flag.Name+"="+flag.Value.String()) })
	return strings.Join(words, " ")
}

func TestInvocationWords(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("BOT_HOME", "home")
	const declares = "---\nslots:\n  width: a file\n  portable: another\n  limit: a third\n---\n"
	if err := errors.Join(os.MkdirAll("s/flows/f", 0o700), os.WriteFile("s/ASSEMBLY.md", []byte(declares), 0o600)); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"a/f":                             "a/f []",
		"-j a/f hi --in w":                "a/f [] say:hi in=w json=true",
		"a/f @t.md --retries -1 --kb=a=b": "a/f [{retries -1} {kb a=b}] task:t.md",
		"--in w -- a/f --ticket-482":      "a/f [] say:--ticket-482 in=w",
		"-- a/f --help":                   "a/f [] say:--help",
		"a/f -5":                          "a/f [] say:-5",
		"a/f --in=--odd":                  "a/f [] in=--odd",
		"--portable a/f --width 3":        "a/f [] portable=true width=3",
		"./s/f --width kb hi":             "./s/f [{width kb}] say:hi",
		"./s/f --limit kb":                "./s/f [{limit kb}]",
		"--portable kb ./s/f hi":          "./s/f [{portable kb}] say:hi",

		"a/f --nope -h":               "exit status 0",
		"":                            "value-missing",
		"a/f one two":                 "request-invalid two",
		"a/f @t.md @u.md":             "request-invalid @u.md",
		"a/f @":                       "request-invalid @",
		"a/f --timeout":               "request-invalid --timeout",
		"a/f --in --json":             "request-invalid --in",
		"a/f --kb -- hi":              "request-invalid --kb",
		"a/f -v":                      "key-unknown -v",
		"a/f --=x":                    "key-unknown --",
		"a/f --retries 1 --retries 1": "option-repeated",
		"a/f -j --json":               "option-repeated",
		"a/f --width":                 "value-missing",
		"a/f --in=":                   "value-empty",
		"a/f --width wide":            "value-invalid",
	} {
		cmd := wordsCommand()
		inv, err := parseInvocation(cmd, strings.Fields(line))
		if got := understood(cmd, inv, err); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}

	for line, want := range map[string]string{
		"last --width kb":    "./s/f [{width kb}]",
		"--portable kb last": "./s/f [{portable kb}]",
		"last again":         "argument-extra",
		"other":              "run-missing",
	} {
		cmd := wordsCommand()
		inv, err := parseResumed(cmd, strings.Fields(line), func(_ home.Home, run string) (string, error) {
			if run != "last" {
				return "", failure.NotFound("run-missing", "no such run")
			}
			return "./s/f", nil
		})
		if got := understood(cmd, inv, err); got != want {
			t.Errorf("resume %q: got %q, want %q", line, got, want)
		}
	}
}
