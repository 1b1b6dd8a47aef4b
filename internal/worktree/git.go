// Package worktree gives runs and items git worktrees of their own, keeps what
// changes in them on branches, and merges those. Every function that takes a
// context runs git, and so belongs off an actor's mailbox.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"bot/internal/envvar"
	"bot/internal/text"
	"bot/internal/wait"
	"bot/supervision/process"
	"bot/supervision/sandbox"
)

// atOnce bounds git processes, and so their descriptors, whatever the width.
const atOnce = 8

// settings leave nothing to the user's hooks, keys or daemons, and have a commit
// on the disk before its tree is wiped.
var settings = []string{
	"core.hooksPath=/dev/null", "commit.gpgSign=false", "merge.verifySignatures=false", "gc.auto=0", "maintenance.auto=false",
	"core.fsmonitor=false", "core.untrackedCache=false", "core.splitIndex=false", "core.ignoreStat=false", "core.safecrlf=false",
	"submodule.recurse=false", "merge.directoryRenames=false", "core.fsync=loose-object,reference",
}

var identity = []string{"GIT_AUTHOR_NAME=bot", "GIT_AUTHOR_EMAIL=bot@localhost", "GIT_COMMITTER_NAME=bot", "GIT_COMMITTER_EMAIL=bot@localhost"}

// Unbound drops the variables that tie git to one checkout wherever it is run,
// as they do inside a git hook.
func Unbound(environ []string) []string {
	return envvar.Without(environ, "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY")
}

// Git runs the git program through a spawner.
type Git struct {
	spawner *process.Spawner
	policy  *sandbox.Policy // confines the commands that look into a tree
	program string
	environ []string
	turns   chan struct{}
}

// NewGit finds the program. The policy may be nil.
func NewGit(spawner *process.Spawner, policy *sandbox.Policy, environ []string) (*Git, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, errors.New("worktrees need git on PATH; install it")
	}
	environ = append(envvar.Without(Unbound(environ), "LC_ALL", "GIT_LITERAL_PATHSPECS", "GIT_TERMINAL_PROMPT"), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0")
	return &Git{spawner: spawner, policy: policy, program: program, environ: environ, turns: make(chan struct{}, atOnce)}, nil
}

// Through gives the same git under another spawner.
func (g *Git) Through(spawner *process.Spawner) *Git {
	other := *g
	other.spawner = spawner
	return &other
}

// place is where and how git is run.
type place struct {
	git   *Git
	dir   string
	env   []string
	cell  *sandbox.Cell
	input string
}

func (p place) with(env ...string) place {
	p.env = slices.Concat(p.env, env)
	return p
}

func (p place) reading(input string) place {
	p.input = input
	return p
}

// listing gives git paths to read under -z.
func (p place) listing(paths []string) place { return p.reading(strings.Join(paths, "\x00") + "\x00") }

// exitError is a git that ran and did not exit 0.
type exitError struct {
	command, said string
	code          int
}

func (e *exitError) Error() string {
	return fmt.Sprintf("git %s exited %d: %s", e.command, e.code, e.said)
}

// saidNo reports the exit by which git answers a question with no.
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && exit.code == 1
}

// run gives what git printed, less its last newline, even with an error.
func (p place) run(ctx context.Context, args ...string) (string, error) {
	if !wait.Turn(ctx, p.git.turns) {
		return "", ctx.Err()
	}
	defer func() { <-p.git.turns }()
	words := []string{"git"}
	for _, setting := range settings {
		words = append(words, "-c", setting)
	}
	var said strings.Builder
	scope := p.git.spawner.NewScope()
	scope.Cell = p.cell
	child, err := scope.Start(ctx, process.Command{Path: p.git.program, Args: append(words, args...), Dir: p.dir, Env: p.environ(), Output: &said})
	if err != nil {
		return "", err
	}
	defer child.Stdout.Close()
	var feeding sync.WaitGroup
	defer feeding.Wait()
	feeding.Go(func() {
		_, _ = io.WriteString(child.Stdin, p.input) // a git that stops reading says why by its exit
		_ = child.Stdin.Close()
	})
	printed, unread := io.ReadAll(child.Stdout)
	exit, err := child.Wait()
	switch {
	case err != nil || unread != nil:
		err = errors.Join(err, unread)
	case exit.Cancelled:
		err = fmt.Errorf("git %s was stopped: %w", args[0], context.Canceled)
	case exit.Code < 0:
		err = fmt.Errorf("git %s was killed by %s", args[0], unix.SignalName(exit.Signal))
	case exit.Code != 0:
		err = &exitError{args[0], text.Excerpt(strings.TrimSpace(said.String()), 400), exit.Code}
	}
	return strings.TrimSuffix(string(printed), "\n"), err
}

func (p place) environ() []string {
	names := make([]string, len(p.env))
	for i, entry := range p.env {
		names[i], _, _ = strings.Cut(entry, "=")
	}
	return append(envvar.Without(p.git.environ, names...), p.env...)
}

func (p place) do(ctx context.Context, args ...string) error {
	_, err := p.run(ctx, args...)
	return err
}

// resolve gives the object that a name stands for, or "" if there is none.
func (p place) resolve(ctx context.Context, name string) (string, error) {
	id, err := p.run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name)
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

func (p place) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return p.reading(message+"\n").run(ctx, args...)
}

// mergeTrees merges two commits without touching any file. It gives the tree, or
// else the paths that conflict.
func (p place) mergeTrees(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	printed, err := p.run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	parts := fields(printed)
	switch {
	case saidNo(err) && len(parts) > 0:
		for _, path := range parts[1:] { // git renames a file that is in a folder's way
			conflicts = append(conflicts, strings.TrimSuffix(strings.TrimSuffix(path, "~"+ours), "~"+theirs))
		}
		return "", conflicts, nil
	case err != nil:
		return "", nil, err
	}
	return parts[0], nil, nil
}

// fields splits what git prints under -z.
func fields(printed string) []string {
	return strings.FieldsFunc(printed, func(r rune) bool { return r == 0 })
}

// someOf names the first few of paths.
func someOf(paths []string) string {
	const most = 3
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}

// locked runs work under a lock on dir that ends with this process. A filesystem
// with no flocks goes without.
func locked(ctx context.Context, dir string, work func() error) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	for errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		if !wait.For(ctx, 5*time.Millisecond) {
			return ctx.Err()
		}
	}
	return work()
}
