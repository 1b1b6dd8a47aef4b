package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"bot/soak/model"
	"bot/supervision/landlock"
)

// TestTheManualRuns types each page's shell blocks into one bash, in a fresh
// folder that holds examples/ and bin/bot. Every block starts in that folder.
//
// A command must exit 0, or as its own comment says: `# exits 1`. In a console
// block it must also print what follows it, where `...` stands for any text.
// A page may add these comments, which a reader does not see:
//
//	<!-- not run: REASON -->  leaves out the next block
//	<!-- run: COMMAND -->     supplies what the page assumes; see testdata/manual.sh
//	<!-- file: PATH -->       saves the next block, whatever its language
//	<!-- output -->           the next block is what the last command prints
func TestTheManualRuns(t *testing.T) {
	t.Parallel()
	for path, page := range manualPages(t) {
		t.Run(strings.TrimPrefix(path, "../../"), func(t *testing.T) {
			t.Parallel()
			fault, lacking := playPage(t, page)
			if fault != "" {
				t.Fatalf("%s:%s", path, fault)
			}
			if lacking != "" {
				t.Skip("the rest of the page needs " + lacking)
			}
		})
	}
}

func TestAnUntruePageFails(t *testing.T) {
	t.Parallel()
	for page, want := range map[string]string{
		"```sh\nbot run begin\n```":                                            "2: bot run begin: exit 2, want 0",
		"```\ntrue\nfalse | cat\n```":                                          "3: false | cat: exit 1, want 0",
		"```sh\ntrue # exits 1\n```":                                           "2: true # exits 1: exit 0, want 1",
		"```sh\nexit\n```":                                                     "2: exit: did not finish",
		"```console\n$ echo one 5ms\ntwo 5ms\n```":                             "2: echo one 5ms: the page shows",
		"```sh\necho a; echo b\n```\n<!-- output -->\n```text\na\n```":         "2: echo a; echo b: the page shows",
		"<!-- not run: -->\n```sh\nfalse\n```":                                 "3: false: exit 1",
		"<!-- not run: why -->\n```sh\nfalse\n```\n```sh\nfalse\n```":          "6: false: exit 1",
		"<!-- file: a/b -->\n```sh\n#!/bin/sh\nexit 7\n```\n<!-- run: a/b -->": "6: a/b: exit 7",
	} {
		if fault, _ := playPage(t, page); !strings.HasPrefix(fault, want) {
			t.Errorf("%q gives %q, want %q", page, fault, want)
		}
	}
}

// A pageStep is a command, with what its page says of it.
type pageStep struct {
	line    int
	command string
	first   bool // of its block
	exit    int
	shown   string // empty if the page shows no output
}

var (
	pagePart   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$|^<!-- (not run|run|file|output)(?:: (\\S[^\n]*))? -->$")
	shellLine  = regexp.MustCompile(`(?m)^(?:.*\\\n)*.+$`)
	statedExit = regexp.MustCompile(`# .*\bexits (\d+)`)
)

func stepsOf(page string) (steps []pageStep) {
	add := func(at int, command string, first bool) {
		step := pageStep{line: 1 + strings.Count(page[:at], "\n"), command: command, first: first}
		if stated := statedExit.FindStringSubmatch(command); stated != nil {
			step.exit, _ = strconv.Atoi(stated[1]) // digits
		}
		steps = append(steps, step)
	}
	var mark, argument string
	for _, at := range pagePart.FindAllStringSubmatchIndex(page, -1) {
		group := func(n int) string { return page[max(at[2*n], 0):max(at[2*n+1], 0)] }
		language, block := group(1), group(2)
		switch {
		case group(3) == "run":
			add(at[0], group(4), true)
		case mark == "not run" && argument != "":
		case mark == "file":
			add(at[0], "save "+argument+" "+shellWord(block), true)
		case mark == "output":
			steps[len(steps)-1].shown = block
		case isShell(language):
			for i, line := range shellLine.FindAllStringIndex(block, -1) {
				command, prompted := strings.CutPrefix(block[line[0]:line[1]], "$ ")
				if language == "console" && !prompted {
					steps[len(steps)-1].shown += command + "\n"
				} else {
					add(at[4]+line[0], command, i == 0)
				}
			}
		}
		mark, argument = group(3), group(4)
	}
	return steps
}

func isShell(language string) bool {
	return language == "" || language == "console" || language == "shell" || strings.HasSuffix(language, "sh")
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// playPage gives the page's first untrue step, or else what it stopped for want of.
func playPage(t *testing.T, page string) (fault, lacking string) {
	steps := stepsOf(page)
	if len(steps) == 0 {
		return "", ""
	}
	script := []string{". testdata/manual.sh"}
	for _, step := range steps {
		if step.first {
			script = append(script, `cd "$PAGE"`)
		}
		script = append(script, fmt.Sprintf("step %d %d %s", step.line, step.exit, shellWord(step.command)))
	}
	dir := t.TempDir()
	trouble := runPageScript(t, dir, strings.Join(script, "\n"))
	logged := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, "log", name)) // a step that never ran has none
		return string(content)
	}
	for _, step := range steps {
		printed, exit := logged(fmt.Sprint(step.line, ".out")), logged(fmt.Sprint(step.line, ".exit"))
		switch {
		case exit == "" && logged("lacking") != "":
			return "", logged("lacking")
		case exit == "":
			fault = "did not finish: " + trouble
		case exit != strconv.Itoa(step.exit):
			fault = fmt.Sprintf("exit %s, want %d", exit, step.exit)
		case step.shown != "" && !showsOutput(step.shown, printed):
			fault = "the page shows\n" + step.shown
		default:
			continue
		}
		return fmt.Sprintf("%d: %s: %s\nIt printed:\n%s", step.line, step.command, fault, printed), ""
	}
	return "", ""
}

// runPageScript gives what bash itself had to say.
func runPageScript(t *testing.T, dir, script string) string {
	server := model.Start(model.Config{Answer: doAnyStage})
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	bash := exec.CommandContext(ctx, "bash", "-c", script)
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	bash.Cancel = func() error { return syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) }
	bash.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "RIG=" + dir, "MODEL=" + server.URL(),
		"HTTPS_PROXY=" + server.URL(), "HTTP_PROXY=" + server.URL(), // so no page reaches the network
		"LANDLOCK=" + strconv.Itoa(landlock.Version()),
	}
	said, err := bash.CombinedOutput()
	return fmt.Sprintf("%v %s", err, said)
}

// doAnyStage writes one short line, or a review with no findings where JSON is due.
func doAnyStage(request *model.Request) model.Reply {
	if request.Turn() > 0 {
		return model.Reply{Say: "Done."}
	}
	reply := model.Bash(`case $OUTPUT in
		*.json) jq '{path: .input.path, findings: []}' "$INPUT/request.json" ;;
		*) echo "A short line." ;;
		esac >"$OUTPUT"`)
	if strings.Contains(request.Prompt(), "Checklist") {
		reply.Calls = append(reply.Calls, model.Call{Tool: "mark", Args: model.Args{"item": 1, "state": "done", "evidence": "Seen."}})
	}
	return reply
}

// showsOutput allows for other run names, durations, spend and column widths.
func showsOutput(shown, printed string) bool {
	varying := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d-]{8}-\w{4}|\b[\d.]+m?s\b|[\d,]+ tokens, \$[\d.]+`)
	plain := func(text string) string {
		return strings.Join(strings.Fields(varying.ReplaceAllString(text, "_")), " ")
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(plain(shown)), `\.\.\.`, ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(plain(printed))
}
