package main

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/heap"
	"bot/internal/home"
	"bot/internal/inspect"
	"bot/internal/runindex"
)

// What the commands that read runs have in common.

func takeChild(cmd *cobra.Command) {
	cmd.Flags().String("child", "", "read the child run with this `PATH` or item id")
}

// findRun gives the home, and the name of the run that a command means.
func findRun(cmd *cobra.Command, asked string) (h home.Home, name string, err error) {
	if h, err = cli.Home(cmd); err == nil {
		name, err = h.Find(asked)
	}
	return h, name, err
}

// openRun reads the run that a command names, or its --child.
func openRun(cmd *cobra.Command, asked string) (*inspect.Run, error) {
	h, err := cli.Home(cmd)
	if err != nil {
		return nil, err
	}
	heap.Pace()                                // the fold of a large run would otherwise take twice its size
	child, _ := cmd.Flags().GetString("child") // a command without it reads the root
	return inspect.Open(h, asked, child)
}

// takeRaw adds --raw, which is required of a command that has no other form.
func takeRaw(cmd *cobra.Command, what string, required bool) *bool {
	raw := cmd.Flags().Bool("raw", false, "print "+what+" as stored, byte for byte")
	if required {
		cmd.Annotations = map[string]string{rawOnly: "true"}
	}
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case cli.JSON(cmd) && (*raw || required):
			return failure.Request("option-conflict", "the bytes of %s have no JSON form; give --raw without --json", what)
		case required && !*raw:
			return failure.Request("option-required", "this prints %s as stored, which a terminal may act on; add --raw to confirm", what)
		case *raw && (cmd.Flags().Changed("limit") || cmd.Flags().Changed("after")):
			return failure.Request("option-conflict", "--raw prints all of %s; leave out --limit and --after", what)
		}
		return nil
	}
	return raw
}

// rawOnly marks a command that has no JSON form.
const rawOnly = "raw-only"

func takeCounter(cmd *cobra.Command, name, usage string) *int {
	counter := new(int)
	cmd.Flags().Var(cli.Count(counter), name, usage)
	return counter
}

// takeSelection adds the options that choose among a run's attempts.
func takeSelection(cmd *cobra.Command) func() inspect.Selection {
	stage := cmd.Flags().String("stage", "", "only this `STAGE`")
	retry := takeCounter(cmd, "retry", "only attempt `N`")
	repeat := takeCounter(cmd, "repeat", "only repeat `N` of a LOOP")
	return func() inspect.Selection {
		return inspect.Selection{Stage: *stage, Repeat: *repeat, Retry: *retry}
	}
}

// takeChoices adds a repeatable option whose values come from a list, and
// returns what checks and yields them.
func takeChoices(cmd *cobra.Command, name, usage string, allowed []string) func() ([]string, error) {
	values := cmd.Flags().StringSlice(name, nil, usage+": "+strings.Join(allowed, ", ")+" (repeatable)")
	offerValues(cmd, name, allowed...)
	return func() ([]string, error) {
		for _, value := range *values {
			if !slices.Contains(allowed, value) {
				return nil, failure.Request("value-invalid", "--%s cannot be %q; choose from %s", name, value, strings.Join(allowed, ", "))
			}
		}
		return *values, nil
	}
}

// moment is an option that takes a time, a date or a span before now.
type moment struct {
	time.Time
	typed  string
	dayEnd bool
}

func (m *moment) Type() string   { return "time" }
func (m *moment) String() string { return m.typed }

func (m *moment) Set(typed string) (err error) {
	m.typed = typed
	m.Time, err = runindex.ParseMoment(typed, time.Now(), m.dayEnd)
	return err
}

// runRef opens the data of a reading of one run.
type runRef struct {
	Run   string  `json:"run"`
	Child *string `json:"child"`
}

func refOf(run *inspect.Run) runRef { return runRef{run.Name, inspect.Optional(run.Child)} }

// optionalArg is a command's argument, counting from 0, or "" if it was left out.
func optionalArg(args []string, position int) string {
	if position >= len(args) {
		return ""
	}
	return args[position]
}
