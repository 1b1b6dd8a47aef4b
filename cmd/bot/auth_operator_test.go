package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"bot/providers/pifiles"
	"bot/soak/model"
)

// operator is a person with a folder, a home and Pi's files, and no keys.
type operator struct {
	*testing.T
	dir string
	env []string
}

func newOperator(t *testing.T) *operator {
	t.Parallel()
	dir := t.TempDir()
	return &operator{t, dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "BOT_HOME=" + dir + "/home", "PI_CODING_AGENT_DIR=" + dir + "/pi", "GORACE=atexit_sleep_ms=0",
	}}
}

func (o *operator) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *operator) write(name, format string, args ...any) {
	o.Helper()
	path, content, mode := filepath.Join(o.dir, name), fmt.Sprintf(format, args...), fs.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	o.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), mode)))
}

func (o *operator) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(o.dir, name))
	return string(content)
}

func (o *operator) stored() (stored map[string]pifiles.Credential) {
	o.Helper()
	o.must(json.Unmarshal([]byte(o.read("pi/auth.json")), &stored))
	return stored
}

// provider makes "own" the default, with more members for its entry.
func (o *operator) provider(url, members string) {
	o.write("home/config.yaml", "intelligences: {default: {provider: own, model: m, reasoning: low}}")
	o.write("pi/models.json", `{"providers":{"own":{"baseUrl":"%s/v1","api":"openai-completions","models":[{"id":"m"}],%s}}}`, url, members)
}

// flow writes ./a/f, whose agents run the commands. Several work side by side.
func (o *operator) flow(agents int, commands ...string) {
	var steps []model.Step
	for _, command := range append(commands, "echo done >$OUTPUT") {
		steps = append(steps, model.Step{Reply: model.Bash(command)})
	}
	stage := "---\n---\n" + model.Script(steps...)
	o.write("a/ASSEMBLY.md", "---\n---\n")
	o.write("a/flows/f/FLOW.md", "---\ndescription: Run commands\n---\n")
	if agents == 1 {
		o.write("a/flows/f/01-do/STAGE.md", "%s", stage)
		return
	}
	o.write("a/flows/f/01-do/PARALLEL.md", "---\nwidth: %d\n---\n", agents)
	for i := range agents {
		o.write(fmt.Sprintf("a/flows/f/01-do/b%d.md", i), "%s", stage)
	}
	o.write("a/flows/f/02-end.md", "%s", stage)
}

func (o *operator) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(o.Context(), program, args...)
	cmd.Dir, cmd.Env = o.dir, o.env
	return cmd
}

// bot returns all that a command printed, and requires its exit code.
func (o *operator) bot(exit int, args ...string) string {
	o.Helper()
	cmd := o.command("bot", args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		o.Errorf("bot %s: %v, want exit %d\n%s", args, err, exit, out)
	}
	return string(out)
}

// wantNoCanary searches what was printed and all that the home keeps.
func (o *operator) wantNoCanary(printed string) {
	o.Helper()
	canary := regexp.MustCompile(`canary-\w+`)
	if found := canary.FindString(printed); found != "" {
		o.Errorf("%s was printed:\n%s", found, printed)
	}
	_ = filepath.WalkDir(o.dir+"/home", func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); canary.Match(content) {
			o.Errorf("%s is in %s", canary.Find(content), path)
		}
		return nil
	})
}

// sitting is bot at a terminal, with standard output apart.
type sitting struct {
	*operator
	cmd      *exec.Cmd
	keyboard *os.File
	stdout   bytes.Buffer
	before   *term.State
	tty      *os.File

	mu     sync.Mutex
	screen []byte
}

func (o *operator) atTerminal(args ...string) *sitting {
	s := &sitting{operator: o, cmd: o.command("bot", args...)}
	var err error
	s.keyboard, s.tty, err = pty.Open()
	o.must(err)
	o.Cleanup(func() { s.tty.Close(); s.keyboard.Close() })
	s.before, err = term.GetState(int(s.tty.Fd()))
	o.must(err)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = s.tty, &s.stdout, s.tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	o.must(s.cmd.Start())
	go func() {
		chunk := make([]byte, 4096)
		for n, err := s.keyboard.Read(chunk); err == nil; n, err = s.keyboard.Read(chunk) {
			s.mu.Lock()
			s.screen = append(s.screen, chunk[:n]...)
			s.mu.Unlock()
		}
	}()
	return s
}

func (s *sitting) shown() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.screen)
}

// sees waits for a pattern, and returns its last group.
func (s *sitting) sees(pattern string) string {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if found := regexp.MustCompile(pattern).FindStringSubmatch(s.shown()); found != nil {
			return found[len(found)-1]
		}
	}
	s.Fatalf("no %s in:\n%s", pattern, s.shown())
	return ""
}

func (s *sitting) answer(question, keys string) {
	s.Helper()
	s.sees(question)
	_, err := s.keyboard.WriteString(keys)
	s.must(err)
}

// ends requires an exit code, a terminal as it was, and no credential in sight.
func (s *sitting) ends(exit int) string {
	s.Helper()
	err := s.cmd.Wait()
	fmt.Fprint(s.tty, "<end>")
	s.sees("<end>")
	if s.cmd.ProcessState.ExitCode() != exit {
		s.Fatalf("%v, want exit %d:\n%s", err, exit, s.shown())
	}
	if after, err := term.GetState(int(s.tty.Fd())); err != nil || *after != *s.before {
		s.Errorf("the terminal was left changed (%v)", err)
	}
	s.wantNoCanary(s.shown() + s.stdout.String())
	return s.stdout.String()
}
