package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"bot/soak/model"
)

// hangLimit is far beyond what any step needs. It turns a hang into a failure.
const hangLimit = 30 * time.Second

// trial is one run of the binary in a directory of its own, for tests that act
// while it runs. Its assembly is ./a.
type trial struct {
	*testing.T
	dir            string
	environ        []string
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

// newTrial writes the files and scaffolds the assembly. One that starts with #!
// is executable.
func newTrial(t *testing.T, files map[string]string) *trial {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	r := &trial{T: t, dir: dir, environ: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "BOT_HOME=" + dir + "/home", "GORACE=atexit_sleep_ms=0",
	}}
	r.must(err)
	for name, content := range files {
		r.write(name, content)
	}
	if len(files) > 0 {
		r.must(scaffoldAssembly(dir + "/a"))
	}
	return r
}

func (r *trial) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *trial) write(name, content string) {
	path, mode := filepath.Join(r.dir, name), os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, []byte(content), mode))
}

// read gives a file's content, or "" if there is none.
func (r *trial) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(content)
}

// script writes turns, in the short notation, to script.json.
func (r *trial) script(turns ...string) {
	script, err := turnsAsScript(strings.Join(turns, "\n"))
	r.must(err)
	r.write("script.json", string(script))
}

func (r *trial) serve(wire model.Wire, config model.Config) *model.Server {
	config.Log = true
	server := model.Start(config)
	r.Cleanup(server.Close)
	environ, err := server.Install(r.dir+"/home", r.dir+"/pi", wire)
	r.must(err)
	r.environ = append(r.environ, environ...)
	return server
}

// launch starts a line of bash, which must exec bot if signals are to reach it.
func (r *trial) launch(line string) {
	ctx, cancel := context.WithTimeout(r.Context(), hangLimit)
	r.Cleanup(cancel)
	r.stdout.Reset()
	r.cmd = exec.CommandContext(ctx, "bash", "-c", line)
	r.cmd.Dir, r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = r.dir, r.environ, &r.stdout, &r.stderr
	r.must(r.cmd.Start())
}

func (r *trial) start(options string) { r.launch("exec bot run start ./a/f go " + options) }

func (r *trial) signal(sig syscall.Signal) { r.must(r.cmd.Process.Signal(sig)) }

func (r *trial) await(what string, happened func() bool) {
	r.Helper()
	for deadline := time.Now().Add(hangLimit); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("still waiting for %s", what)
		}
	}
}

// awaitPID waits for a process to write its id to a file.
func (r *trial) awaitPID(name string) int {
	r.Helper()
	r.await(name, func() bool { return strings.HasSuffix(r.read(name), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(r.read(name)))
	r.must(err)
	return pid
}

func (r *trial) wantDead(pid int) {
	r.Helper()
	if syscall.Kill(pid, 0) == nil {
		r.Errorf("process %d outlived the run", pid)
	}
}

func (r *trial) wantExit(exit int) {
	r.Helper()
	_ = r.cmd.Wait() // the exit code says it
	if r.cmd.ProcessState.ExitCode() != exit {
		r.Fatalf("%v, want exit %d\n%s", r.cmd.ProcessState, exit, &r.stderr)
	}
}

// finish requires an exit code and audits the run.
func (r *trial) finish(exit int) {
	r.Helper()
	r.wantExit(exit)
	r.must(auditRun(r.runDir(), exit))
}

func (r *trial) runDir() string {
	return strings.Join(runDirsOf(r.dir+"/home"), "")
}

// events takes the kinds and fields as the script command does, in one string.
func (r *trial) events(query string) []string {
	words := strings.Fields(query)
	lines, _ := eventLines(r.runDir(), words[0], words[1:]...) // a live record may end in half a line
	return lines
}

func (r *trial) wantEvents(query string, want ...string) {
	r.Helper()
	if got := r.events(query); !slices.Equal(got, want) {
		r.Errorf("events %s:\n got %q\nwant %q", query, got, want)
	}
}

func (r *trial) wantFile(name, want string) {
	r.Helper()
	if got := r.read(name); got != want {
		r.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// withFanout adds a flow that runs the subflow `one` for each of count items.
func withFanout(count, width int, files map[string]string) map[string]string {
	files["a/flows/f/01-list/schema.json"] = "{}"
	files["a/flows/f/01-list/run"] = "#!/bin/sh\n" +
		`echo "{\"jobs\":[$(seq -f '{"id":"i%03g","input":{}}' ` + strconv.Itoa(count) + ` | paste -sd, -)]}" >"$OUTPUT"`
	files["a/flows/f/02-each/FANOUT.md"] = "---\nitems: jobs\nsubflow: one\nmax-items: 1000\nwidth: " + strconv.Itoa(width) + "\n---\n"
	files["a/flows/f/03-join/run"] = "#!/bin/sh\n" + `cat "$INPUT"/* >"$OUTPUT"`
	return files
}
