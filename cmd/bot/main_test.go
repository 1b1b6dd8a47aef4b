package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bot/internal/home"
	"bot/supervision/landlock"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"bot": main, "fake-agent": fakeAgentMain, "fake-mcp": fakeMCPMain})
}

// TestScripts runs testdata/<subject>/*.txtar. Pick one with
// -run Scripts/<subject>/<name>; UPDATE_SCRIPTS=1 rewrites what `cmp` expects.
//
// In a script, $BOT_HOME is $WORK/home and $PI_CODING_AGENT_DIR is $WORK/pi,
// both private if the script has files there; $REPO is this repository; and a
// file that starts with #! is executable. Beside withRunCommands' there are:
//
//	exits CODE PROGRAM [ARG...]  like exec, and requires that exit code
//	lastrun VAR                  sets $VAR to the newest run's directory
//	                             and $VAR_ID to its name
func TestScripts(t *testing.T) {
	subjects, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, subject := range subjects {
		scripts, _ := filepath.Glob(filepath.Join("testdata", subject.Name(), "*.txtar"))
		if len(scripts) == 0 {
			continue
		}
		t.Run(subject.Name(), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, scriptParams(scripts...))
		})
	}
}

// scriptParams also serves a test that must start something, such as a server,
// before its scripts run.
func scriptParams(scripts ...string) testscript.Params {
	return testscript.Params{
		Files:               scripts,
		Setup:               isolate,
		Cmds:                withRunCommands(scriptCommands{"exits": exits, "lastrun": lastRun}),
		Condition:           condition,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       os.Getenv("UPDATE_SCRIPTS") != "",
	}
}

func condition(name string) (bool, error) {
	if name != "landlock" {
		return false, errors.New("no such condition: " + name)
	}
	return landlock.Version() >= 4, nil
}

func isolate(env *testscript.Env) error {
	repo, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	user := filepath.Join(env.WorkDir, ".user")
	botHome, pi := filepath.Join(env.WorkDir, "home"), filepath.Join(env.WorkDir, "pi")
	env.Setenv("REPO", repo)
	env.Setenv("HOME", user)
	env.Setenv("XDG_CACHE_HOME", filepath.Join(user, ".cache"))
	env.Setenv("XDG_CONFIG_HOME", filepath.Join(user, ".config"))
	env.Setenv("XDG_DATA_HOME", filepath.Join(user, ".local", "share"))
	env.Setenv("BOT_HOME", botHome)
	env.Setenv("PI_CODING_AGENT_DIR", pi)
	env.Setenv("GORACE", "atexit_sleep_ms=0") // else every process lingers a second
	if err := os.Mkdir(user, 0o700); err != nil {
		return err
	}
	return filepath.WalkDir(env.WorkDir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == botHome || path == pi:
			return os.Chmod(path, 0o700)
		case entry.IsDir():
			return nil
		case filepath.Dir(path) == pi || path == filepath.Join(botHome, "installation.json"):
			return os.Chmod(path, 0o600)
		}
		content, err := os.ReadFile(path)
		if err != nil || !bytes.HasPrefix(content, []byte("#!")) {
			return err
		}
		return os.Chmod(path, 0o755)
	})
}

func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := ended.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			ts.Fatalf("killed by %v, want exit %d", status.Signal(), want)
		}
		got, err = ended.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit %d, want %d", got, want)
	}
}

func lastRun(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: lastrun VAR")
	}
	h := home.Home{Dir: ts.MkAbs(ts.Getenv("BOT_HOME"))}
	name, err := h.Find(home.Last)
	ts.Check(err)
	ts.Setenv(args[0], h.RunDir(name))
	ts.Setenv(args[0]+"_ID", name)
}
