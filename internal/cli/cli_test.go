package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"bot/assembly"
	"bot/internal/failure"
)

// invoke runs `bot GROUP do ARGS`, where do is action.
func invoke(group string, action func(*cobra.Command) error, args ...string) (exit int, stdout, stderr string) {
	root, parent := &cobra.Command{Use: "bot"}, &cobra.Command{Use: group}
	do := &cobra.Command{Use: "do [RUN]", Args: Args(0, 1), RunE: func(cmd *cobra.Command, _ []string) error { return action(cmd) }}
	root.PersistentFlags().BoolP("json", "j", false, "")
	PagingFlags(do, DefaultLimit, MaxLimit)
	do.Flags().StringArray("state", nil, "")
	do.Flags().Bool("raw", false, "")
	root.AddCommand(parent)
	parent.AddCommand(do)
	Exclude(do, "raw", "json")
	var out, diagnostics strings.Builder
	root.SetOut(&out)
	root.SetErr(&diagnostics)
	exit = report(execute(root, append([]string{group, "do"}, args...)))
	return exit, out.String(), diagnostics.String()
}

func failing(err error) func(*cobra.Command) error { return func(*cobra.Command) error { return err } }

func TestUsageCauses(t *testing.T) {
	for line, cause := range map[string]string{
		"--state a --state b --after=--x": "",
		"--limit 1 --limit 2":             "option-repeated",
		"--limit 201":                     "limit-invalid",
		"--raw":                           "option-conflict",
		"--raw=maybe":                     "value-invalid",
		"--after":                         "value-missing",
		"-x":                              "option-unknown",
		"a b":                             "argument-extra",
	} {
		exit, _, stderr := invoke("run", failing(nil), strings.Fields(line+" -j")...)
		if cause == "" && exit != 0 || cause != "" && (exit != 2 || !strings.Contains(stderr, `"cause":"`+cause+`"`)) {
			t.Errorf("%s: exit %d, %s", line, exit, stderr)
		}
	}
}

func TestDocuments(t *testing.T) {
	_, single, _ := invoke("run", func(cmd *cobra.Command) error { return Document(cmd, "<item>") })
	_, list, _ := invoke("run", func(cmd *cobra.Command) error {
		return List(cmd, []int(nil), Listing{Page: Page{Limit: 20, Complete: true}, Summary: Summary{Matched: new(0)}})
	})
	const want = `{"schemaVersion":1,"kind":"bot.run.do","data":"<item>"}
{"schemaVersion":1,"kind":"bot.run.do","data":[],"page":{"limit":20,"next":null,"through":null,"complete":true},` +
		`"summary":{"returned":0,"matched":0,"warningCount":0,"warningsOmitted":0},"warnings":[]}
`
	if single+list != want {
		t.Errorf("got %s", single+list)
	}
}

func TestEndings(t *testing.T) {
	misspelt := assembly.Refusals{{Code: "key-unknown", Path: "--limt", Message: "No\x1b."}}
	for _, c := range []struct {
		group, flag string
		err         error
		exit        int
		stderr      string
	}{
		{"run", "--json", Status(143), 143, ""},
		{"run", "--raw", fmt.Errorf("outer: %w", failure.Integrity("x", "two\nlines")), 5, "bot: two\\nlines\n"},
		{"run", "--json", errors.New("disk"), 4, `"cause":"filesystem-error","message":"disk","retryable":true,"details":{}`},
		{"run", "--raw", misspelt, 2, `--limt: key-unknown: No\x1b. Did you mean --limit?`},
		{"assembly", "--json", misspelt, 2, `"details":{"faults":[{"code":"key-unknown","path":"--limt","message":"No\u001b. Did you mean --limit?"}]}`},
		{"run", "--json", failure.ModelRefusals{{Code: "model-unresolved", Model: "m", Rung: "home"}}, 2, `"model":"m","provider":null,"rung":"home"`},
	} {
		exit, stdout, stderr := invoke(c.group, failing(c.err), c.flag)
		if exit != c.exit || stdout != "" || !strings.Contains(stderr, c.stderr) || (stderr == "") != (c.stderr == "") {
			t.Errorf("%v: exit %d, stdout %q, stderr %q", c.err, exit, stdout, stderr)
		}
	}
}

func TestARefusedRunIsBounded(t *testing.T) {
	var many assembly.Refusals
	for i := range 25 {
		many = append(many, assembly.Refusal{Code: "symlink", Path: fmt.Sprint(i), Message: strings.Repeat("€", 400)})
	}
	_, _, stderr := invoke("run", failing(many), "-j")
	var got struct {
		Error struct {
			Cause   string
			Details runRefusals
		}
	}
	if err := json.Unmarshal([]byte(stderr), &got); err != nil {
		t.Fatal(err)
	}
	details := got.Error.Details
	if got.Error.Cause != "run-refused" || len(details.Refusals) != 20 || details.Omitted != 5 || details.Refusals[0].Message != strings.Repeat("€", 170) {
		t.Errorf("got %s", stderr)
	}
}
