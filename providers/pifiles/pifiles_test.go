package pifiles_test

import (
	"context"
	"errors"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/quick"
	"time"

	"bot/providers/pifiles"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func agentDir(t *testing.T, name, text string) pifiles.Dir {
	dir := filepath.Join(t.TempDir(), "my pi")
	must(t, os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	return pifiles.Dir(dir)
}

func TestLocate(t *testing.T) {
	for value, want := range map[string]pifiles.Dir{"": "/h/.pi/agent", "~": "/h", "~/a/": "/h/a", "file:///a%20b": "/a b", "rel": "rel"} {
		if got := pifiles.Locate(pifiles.Env{"HOME": "/h", "PI_CODING_AGENT_DIR": value}); got != want {
			t.Errorf("%q: got %q", value, got)
		}
	}
}

func TestValues(t *testing.T) {
	env := pifiles.Env{"A": "1", "A_2": "$A", "PATH": os.Getenv("PATH")}
	for value, want := range map[pifiles.Value]string{
		"A": "A", "$A-${A}x$A_2": "1-1x$A", "$$A$!": "$A!", "$!ls": "!ls", "a$1${}${A$": "a$1${}${A$",
		"!echo \" $A \"; cat": "1", "!echo k; sleep 40 &": "k",
		"x$B": "error: the variable B is not set", " ": "error: it is empty", "!true": "error: it is empty",
		"!echo k; exit 3": "error: its command failed: exit status 3", "!yes": "error: its command printed more than 64 KiB",
	} {
		got, err := value.Resolve(t.Context(), env)
		if err != nil {
			got = "error: " + err.Error()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
}

func TestAnyKeyCanBeEscaped(t *testing.T) {
	property := func(picks []byte) bool {
		for i, pick := range picks {
			picks[i] = "$!{}aB_1"[pick%8]
		}
		key := "k" + string(picks)
		got, err := pifiles.Value(strings.ReplaceAll(key, "$", "$$")).Resolve(t.Context(), nil)
		return err == nil && got == key
	}
	must(t, quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}))
}

func TestUnsafeFilesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(dir, file string) error{
		"chmod 700 '":      func(dir, _ string) error { return os.Chmod(dir, 0o755) },
		"chmod 600 '":      func(_, file string) error { return os.Chmod(file, 0o644) },
		"json is a symbol": func(_, file string) error { return errors.Join(os.Rename(file, file+"2"), os.Symlink(file+"2", file)) },
		"pi is a symbol":   func(dir, _ string) error { return errors.Join(os.Rename(dir, dir+"2"), os.Symlink(dir+"2", dir)) },
		"not a regular":    func(_, file string) error { return errors.Join(os.Remove(file), syscall.Mkfifo(file, 0o600)) },
	} {
		dir := agentDir(t, "auth.json", "{}")
		must(t, spoil(string(dir), dir.AuthPath()))
		_, err := dir.ReadAuth(t.Context())
		if fault, ok := errors.AsType[*pifiles.Error](err); !ok || !fault.Unsafe || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestModelsAsPeopleWriteThem(t *testing.T) {
	dir := agentDir(t, "models.json", "\uFEFF// mine /* all */\r\n{\"providers\":{\"p\":{\r\n"+
		`"baseUrl":"http://h/*", "new":1, "models":[{"id":"m",}, // one`+"\r\n]},},} // end")
	listed, err := dir.ReadModels()
	if err != nil || listed["p"].BaseURL != "http://h/*" || listed["p"].Models[0].ID != "m" {
		t.Errorf("got %+v, %v", listed, err)
	}
	for text, want := range map[string]string{
		"{\n/* a */}":                                                        "line 2 has a /* */ comment",
		"// a\n{\"providers\": Zecret}":                                      "line 2, column 15",
		`{"p":{"baseUrl":"h"}}`:                                              `no "providers"`,
		`{"providers":{"p":{"models":[{}]}}}`:                                `provider "p": model 1 has no "id"`,
		`{"providers":{"p":{"models":["m"]}}}`:                               `provider "p": write "models" as a list of objects`,
		`{"providers":{"p":{"models":[{"id":"m","maxTokens":"8k"}]}}}`:       `"models.maxTokens" must be a number`,
		`{"providers":{"p":{"models":[{"id":"m","contextWindow":128.5}]}}}`:  "whole numbers",
		`{"providers":{"p":{"compat":{"supportsStore":"no"}}}}`:              `"supportsStore" must be true or false`,
		`{"providers":{"p":{"modelOverrides":{"m":{"contextWindow":0}}}}}`:   "above zero",
		`{"providers":{"p":{"modelOverrides":{"m":{"cost":{"input":-1}}}}}}`: "below zero",
	} {
		if _, err := agentDir(t, "models.json", text).ReadModels(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "'Z'") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAuthWaitsOnlyForAWriter(t *testing.T) {
	dir := agentDir(t, "auth.json", "\uFEFF\n")
	if stored, err := dir.ReadAuth(t.Context()); len(stored) != 0 || err != nil {
		t.Fatal(stored, err)
	}
	lock := dir.AuthPath() + ".lock"
	must(t, os.Mkdir(lock, 0o700), os.WriteFile(dir.AuthPath(), []byte(`{"p":{"ty`), 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := dir.ReadAuth(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a file being written gave %v", err)
	}
	must(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Minute)))
	if _, err := dir.ReadAuth(t.Context()); err == nil || !strings.Contains(err.Error(), "not valid JSON") {
		t.Errorf("an abandoned file gave %v", err)
	}
}
