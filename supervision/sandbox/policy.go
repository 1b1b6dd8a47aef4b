// Package sandbox decides what a run's tools, hooks and gates may read and write.
// A nil Policy or Cell confines nothing.
package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bot/supervision/landlock"
)

// The first Landlock versions that stop truncation, and TCP.
const minVersion, minVersionOffline = 3, 4

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"}

// Config is what the operator asked for. Its paths are absolute.
type Config struct {
	Offline    bool
	Workspace  string
	AllowWrite []string
	Hidden     []string // credentials, other runs and their scratch
}

// Policy is one run's sandbox.
type Policy struct {
	reading  landlock.Ruleset
	hidden   []string
	writable []string // for every stage
}

// New refuses what cannot be enforced, with the mend.
func New(config Config) (*Policy, error) {
	switch version := landlock.Version(); {
	case config.Offline && version < minVersionOffline:
		return nil, errors.New("--sandbox=offline needs Linux 6.7 or later with Landlock enabled; use a container here instead")
	case version < minVersion:
		return nil, errors.New("--sandbox needs Linux 6.2 or later with Landlock enabled; use a container here instead")
	}
	hidden, allowed := realPaths(config.Hidden), realPaths(config.AllowWrite)
	if err := keepApart(hidden, append(slices.Clip(allowed), realPath(config.Workspace))); err != nil {
		return nil, err
	}
	reading, err := landlock.NewReading(config.Offline)
	if err == nil {
		err = allowAllBut(reading, "/", hidden)
	}
	if err != nil {
		return nil, fmt.Errorf("--sandbox cannot be set up: %w", err)
	}
	return &Policy{reading: reading, hidden: hidden, writable: slices.Concat(devices, allowed)}, nil
}

func keepApart(hidden, writable []string) error {
	for _, open := range writable {
		// Landlock can only add rights, so it cannot keep part of a writable tree apart.
		if i := slices.IndexFunc(hidden, func(h string) bool { return within(h, open) || within(open, h) }); i >= 0 {
			return fmt.Errorf("--sandbox cannot let agents write to %s and keep them out of %s; choose a folder apart from it", open, hidden[i])
		}
	}
	return nil
}

// MayOpen refuses paths that could not be written without revealing a hidden place.
func (p *Policy) MayOpen(paths ...string) error {
	if p == nil {
		return nil
	}
	return keepApart(p.hidden, realPaths(paths))
}

// allowAllBut allows what lies beside each hidden path and its ancestors.
func allowAllBut(reading landlock.Ruleset, path string, hidden []string) error {
	switch {
	case slices.Contains(hidden, path):
		return nil
	case !slices.ContainsFunc(hidden, func(h string) bool { return within(h, path) }):
		return reading.AllowReading(path)
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays closed
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			continue
		}
		if err := allowAllBut(reading, filepath.Join(path, entry.Name()), hidden); err != nil {
			return err
		}
	}
	return nil
}

// Reveal lets everything read an existing folder that belongs to this run, though
// it lies in a hidden one.
func (p *Policy) Reveal(dir string) error {
	if p == nil {
		return nil
	}
	return p.reading.AllowReading(realPath(dir))
}

// Close releases the policy, once nothing runs under it.
func (p *Policy) Close() {
	if p != nil {
		unix.Close(int(p.reading))
	}
}

// Reading is the run-wide rules, for the spawner.
func (p *Policy) Reading() landlock.Ruleset { return p.reading }

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

func realPaths(paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		resolved[i] = realPath(path)
	}
	return resolved
}
