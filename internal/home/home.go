// Package home is the directory where bot keeps its identity, configuration,
// assemblies and runs, and the scratch space that goes with it.
package home

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"bot/internal/failure"
)

const (
	privateDir  = 0o700
	privateFile = 0o600
)

// Home is a home directory, which need not exist.
type Home struct {
	Dir string // absolute
}

// Locate finds the home from the value of --home, which may be empty, and the
// environment. It touches no file.
func Locate(flag string) (Home, error) {
	dir := cmp.Or(flag, os.Getenv("BOT_HOME"))
	if dir == "" {
		data, ok := baseDir("XDG_DATA_HOME", ".local/share")
		if !ok {
			return Home{}, failure.Request("option-required", "HOME is not set, so there is no default home; set BOT_HOME or pass --home")
		}
		dir = filepath.Join(data, "bot")
	}
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		return Home{}, failure.Request("value-invalid", "the home %s starts with a ~ that no shell expanded; write the path out", dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Home{}, failure.Filesystem("locate the home: %w", err)
	}
	return Home{Dir: dir}, nil
}

// baseDir is an XDG base directory. That standard says to ignore a relative one.
func baseDir(variable, fallback string) (dir string, ok bool) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir, true
	}
	user, err := os.UserHomeDir()
	return filepath.Join(user, fallback), err == nil
}

// Runs is the directory of runs.
func (h Home) Runs() string { return filepath.Join(h.Dir, "runs") }

// Spend is the directory where runs enter what they cost, day by day.
func (h Home) Spend() string { return filepath.Join(h.Dir, "spend") }

// Control is the socket on which the named run takes commands while it lives.
func (h Home) Control(name string) string { return filepath.Join(h.Dir, "control", name) }

// Trees holds the named run's git worktrees, while it has any.
func (h Home) Trees(name string) string { return filepath.Join(h.Dir, "trees", name) }

// Ignored holds the files that git ignored in the named run's worktrees.
func (h Home) Ignored(name string) string { return filepath.Join(h.RunDir(name), "ignored") }

// RunDir is the directory of the named run.
func (h Home) RunDir(name string) string { return filepath.Join(h.Dir, "runs", name) }

// Assemblies is the directory of installed and linked assemblies.
func (h Home) Assemblies() string { return filepath.Join(h.Dir, "assemblies") }

// Config is the configuration file.
func (h Home) Config() string { return filepath.Join(h.Dir, "config.yaml") }

// Installation is the file that holds the home's identity.
func (h Home) Installation() string { return filepath.Join(h.Dir, "installation.json") }
