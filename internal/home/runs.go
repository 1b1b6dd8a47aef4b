package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"bot/internal/failure"
)

// Last names the newest run wherever a run is asked for.
const Last = "last"

const (
	nameLayout = "2006-01-02T15-04-05"
	suffixes   = 1 << 16
)

// Run is a run's directory, with its lock held.
type Run struct {
	Name string
	Dir  string
	lock *lock
}

// Claim takes a name for a run that starts at now, locks it, and makes its
// directory. The name's four hex digits count through the second, so that
// names sort in the order their runs started.
func (h Home) Claim(now time.Time) (*Run, error) {
	second := now.UTC().Format(nameLayout)
	first := int64(now.Nanosecond()) * suffixes / int64(time.Second)
	for clashes := range int64(suffixes) {
		run, err := h.claim(fmt.Sprintf("%s-%04x", second, (first+clashes)%suffixes))
		if err == nil {
			return run, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, failure.Filesystem("create the run's directory: %w", err)
		}
	}
	return nil, failure.Filesystem("every run name for %s is taken", second)
}

// claim locks first, so that nobody sees the directory of a run that seems dead.
func (h Home) claim(name string) (*Run, error) {
	held, err := acquire(h.lockPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.Mkdir(h.Runs(), privateDir); err == nil || errors.Is(err, fs.ErrExist) {
			held, err = acquire(h.lockPath(name))
		}
	}
	if err != nil {
		return nil, err
	}
	run := &Run{Name: name, Dir: h.RunDir(name), lock: held}
	if err := os.Mkdir(run.Dir, privateDir); err != nil {
		return nil, errors.Join(err, held.release())
	}
	return run, nil
}

// Lost delivers one error if the lock vanishes or can no longer be refreshed.
// Time spent asleep or suspended never counts.
func (r *Run) Lost() <-chan error { return r.lock.lost }

// Release gives up the lock. Calling it again does nothing.
func (r *Run) Release() error {
	if err := r.lock.release(); err != nil {
		return failure.Filesystem("release the run's lock: %w", err)
	}
	return nil
}

// Abandon undoes the claim of a run that was never born: it removes the
// directory while the name is still reserved, then releases the lock.
func (r *Run) Abandon() error {
	removed, released := os.RemoveAll(r.Dir), r.Release()
	if removed != nil {
		return failure.Filesystem("remove the directory of a run that never started: %w", removed)
	}
	return released
}

// RunNames lists the home's runs, oldest first. An absent home has none.
func (h Home) RunNames() ([]string, error) {
	entries, err := os.ReadDir(h.Runs())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, syscall.ENOTDIR):
		return nil, failure.New(failure.HomeInvalid, "path-not-directory", "%s is not a directory; name a home with --home or BOT_HOME", h.Runs())
	case err != nil:
		return nil, failure.Filesystem("list the runs: %w", err)
	}
	names := make([]string, 0, len(entries))
	for _, entry := range entries {
		if entry.IsDir() && couldNameRun(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

func couldNameRun(name string) bool {
	return name != "" && name[0] != '.' && !strings.Contains(name, "/") && !strings.HasSuffix(name, lockSuffix)
}

// StartOf reads the second at which a run started from its name.
func StartOf(name string) (start time.Time, ok bool) {
	start, err := time.Parse(nameLayout, name[:min(len(name), len(nameLayout))])
	return start, err == nil
}

// Find returns the name of the run meant by a whole name, a unique prefix or Last.
func (h Home) Find(prefixOrLast string) (name string, err error) {
	if prefixOrLast == "" {
		return "", failure.Request("value-empty", "the run's name is empty; give a name from `bot run list`, or %q", Last)
	}
	if couldNameRun(prefixOrLast) {
		if info, err := os.Lstat(h.RunDir(prefixOrLast)); err == nil && info.IsDir() {
			return prefixOrLast, nil
		}
	}
	names, err := h.RunNames()
	if err != nil {
		return "", err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		if prefixOrLast == Last {
			_, dated := StartOf(name)
			return !dated
		}
		return !strings.HasPrefix(name, prefixOrLast)
	})
	switch {
	case len(names) == 0:
		return "", h.noSuchRun(prefixOrLast)
	case len(names) > 1 && prefixOrLast != Last:
		return "", failure.NotFound("run-ambiguous", "%d runs start with %s, from %s to %s; give more of the name",
			len(names), prefixOrLast, names[0], names[len(names)-1])
	}
	return names[len(names)-1], nil
}

func (h Home) noSuchRun(asked string) error {
	if _, err := os.Stat(h.Dir); errors.Is(err, fs.ErrNotExist) {
		return failure.NotFound("home-missing", "there is no home at %s; start a run, or name a home with --home or BOT_HOME", h.Dir)
	}
	if asked == Last {
		return failure.NotFound("run-missing", "the home %s has no runs yet; start one with `bot run start`", h.Dir)
	}
	return failure.NotFound("run-missing", "no run in %s starts with %s; `bot run list` shows the runs", h.Dir, asked)
}
