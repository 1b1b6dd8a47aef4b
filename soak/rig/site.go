// Package rig gives the soak and the benchmarks a place to run the real binary,
// and an exact account of the processes that it leaves behind.
package rig

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"bot/soak/model"
)

// Files is an assembly, by path. A file that starts with #! is executable.
type Files map[string]string

// Document is a Markdown file with each of keys as a line of its frontmatter.
func Document(body string, keys ...string) string {
	return "---\n" + strings.Join(append(keys, "---"), "\n") + "\n" + body
}

// Shell is an executable that runs commands.
func Shell(commands ...string) string { return "#!/bin/sh\n" + strings.Join(commands, "\n") + "\n" }

// Site is a directory with all that runs need: an assembly, a home whose model
// is on loopback, a workspace and scratch space.
type Site struct {
	Dir     string
	binary  string
	environ []string
}

// Target is the flow that a site's runs start.
const Target = "./assembly/main"

// NewSite makes a site in a new directory under parent.
func NewSite(parent, binary string, assembly Files, server *model.Server, wire model.Wire) (*Site, error) {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "rig")
	if err != nil {
		return nil, err
	}
	s := &Site{Dir: dir, binary: binary}
	s.environ, err = server.Install(s.Path("home"), s.Path("pi"), wire)
	s.environ = append(s.environ, "PATH="+os.Getenv("PATH"), "HOME="+dir, "XDG_CACHE_HOME="+s.Path("cache"), "TMPDIR="+dir,
		"GORACE=halt_on_error=1 atexit_sleep_ms=0")
	for path, content := range assembly {
		err = errors.Join(err, write(s.Path("assembly", path), content))
	}
	if err != nil {
		return nil, errors.Join(err, s.Remove())
	}
	return s, nil
}

func write(path, content string) error {
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}

// Path names something in the site.
func (s *Site) Path(names ...string) string { return filepath.Join(s.Dir, filepath.Join(names...)) }

// Command runs bot in the site, with nothing of the caller's environment but PATH.
func (s *Site) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.binary, args...)
	cmd.Dir, cmd.Env = s.Dir, append(cmd.Env, s.environ...)
	return cmd
}

// Remove deletes the site.
func (s *Site) Remove() error { return os.RemoveAll(s.Dir) }
