package shelf

import (
	"bytes"
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"bot/assembly"
	"bot/internal/envvar"
	"bot/internal/failure"
	"bot/internal/tether"
	"bot/internal/text"
)

const (
	cloneLimit   = 10 * time.Minute
	maxGitOutput = 1000
)

// clone makes a shallow clone at dir, whose parent exists.
func clone(ctx context.Context, address, dir string, mayPrompt bool) error {
	shown := withoutSecret(address, address)
	if !isPlainAddress(address) {
		return refuse(assembly.RequestInvalid, shown, "Give a folder, a bundle, or a git address over https, http, ssh, git or file.")
	}
	program, err := exec.LookPath("git")
	if err != nil {
		return refuse(toolMissing, shown, "This is no folder here, and fetching it needs git, which is not on the PATH. Install git.")
	}
	limited, cancel := context.WithTimeout(ctx, cloneLimit)
	defer cancel()
	// The files must be the repository's own bytes, whatever the user's line endings.
	git := exec.CommandContext(limited, program, "-c", "protocol.ext.allow=never", "-c", "core.autocrlf=false",
		"clone", "--quiet", "--depth", "1", "--template=", "--", address, dir)
	var complaint bytes.Buffer
	git.Dir, git.Env, git.Stderr, git.WaitDelay = filepath.Dir(dir), gitEnvironment(mayPrompt), &complaint, time.Second
	git.Cancel = func() error { return git.Process.Signal(syscall.SIGTERM) }
	if !mayPrompt { // without a terminal, ssh cannot ask either
		git.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		git.Cancel = func() error { return syscall.Kill(-git.Process.Pid, syscall.SIGKILL) }
	}
	switch err := tether.Run(git); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // a shared ssh connection outlives git
		return nil
	case ctx.Err() != nil:
		return cancelled()
	case limited.Err() != nil:
		return failure.Dependency("fetch-failed", "git did not fetch %s within %v; clone it yourself and install the folder", shown, cloneLimit)
	default:
		said := strings.Join(strings.Fields(withoutSecret(complaint.String(), address)), " ")
		return failure.Dependency("fetch-failed", "%s is no folder here, and git could not clone it (%w): %s", shown, err, text.Suffix(said, maxGitOutput))
	}
}

// isPlainAddress is false for what git or ssh could take as an option, and for
// an address that names a program to fetch with.
func isPlainAddress(address string) bool {
	before, after, _ := strings.Cut(address, ":")
	if host, isURL := strings.CutPrefix(after, "//"); isURL {
		return slices.Contains([]string{"https", "http", "ssh", "git", "file"}, before) && !strings.HasPrefix(host, "-")
	}
	return address[0] != '-' && (!strings.HasPrefix(after, ":") || strings.Contains(before, "["))
}

func gitEnvironment(mayPrompt bool) []string {
	// Set when bot is run from a git hook, these would turn the clone on that repository.
	environ := envvar.Without(os.Environ(), "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
	// Of two settings the later wins, so the user can change those that come first.
	environ = append([]string{"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=60"}, environ...)
	if mayPrompt {
		return environ
	}
	return slices.Concat([]string{"SSH_ASKPASS_REQUIRE=never"}, environ, []string{"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never"})
}

// hasRawPassword finds a password with a character that ends an address's host.
// git would take its start for a port, and withoutSecret would not know it.
func hasRawPassword(address string) bool {
	scheme, rest, _ := strings.Cut(address, "://")
	end := strings.IndexAny(rest, "/#?")
	if !strings.HasPrefix(scheme, "http") || end < 0 || strings.Contains(rest[:end], "@") || !strings.Contains(rest, "@") {
		return false
	}
	_, err := url.Parse("//" + rest[:end])
	return err != nil
}

// withoutSecret masks in s the credentials of an http address. The user's name
// goes too, since a token often stands there.
func withoutSecret(s, address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(authority, '@')
	if at <= 0 || !strings.HasPrefix(scheme, "http") {
		return s
	}
	user, _, _ := strings.Cut(authority[:at], ":")
	return strings.NewReplacer("//"+authority[:at]+"@", "//***@", "//"+user+"@", "//***@").Replace(s)
}

func cancelled() error {
	return failure.New(failure.StateNotReached, "cancelled", "interrupted; the assembly is as it was")
}
