package mcp

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"bot/internal/envvar"
)

// Definition is a server that is ready to be started: a program or an address.
type Definition struct {
	name string

	args []string // the command first
	env  []string // what its entry names
	dir  string   // "" is the workspace

	url     string
	headers http.Header

	include, exclude      []string
	startLimit, callLimit time.Duration

	toldOfWorkspace bool
	in              func(workspace string) Definition // the same server for another workspace
}

func (d *Definition) validate(offline bool) error {
	if d.url == "" {
		return nil
	}
	if address, err := url.Parse(d.url); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New(`its "url" must be an address that starts with https:// or http://`)
	}
	if offline {
		return errors.New("it is reached over TCP, which --sandbox=offline denies to agents; use --sandbox, or a server with a command")
	}
	return nil
}

// Name is the server's, as mcp.json has it.
func (d *Definition) Name() string { return d.name }

// IsProgram reports whether the server is a process of the run's.
func (d *Definition) IsProgram() bool { return d.url == "" }

// UsesWorkspace reports whether the server is told of the workspace, or starts in it.
func (d *Definition) UsesWorkspace() bool {
	return d.toldOfWorkspace || d.IsProgram() && !filepath.IsAbs(d.dir)
}

// FolderIn gives a folder of root that the entry names outright, or "".
func (d *Definition) FolderIn(root string) string {
	root, _ = filepath.EvalSymlinks(root) // git has just been there
	fixed := d.in("/dev/null")            // under which nothing lies
	for _, word := range slices.Concat([]string{fixed.dir}, fixed.args, fixed.env) {
		if _, value, ok := strings.Cut(word, "="); ok && !filepath.IsAbs(word) {
			word = value
		}
		if folder, err := filepath.EvalSymlinks(word + "/."); err == nil && filepath.IsAbs(word) && strings.HasPrefix(folder+"/", root+"/") {
			return word
		}
	}
	return ""
}

func (d *Definition) offers(tool string) bool {
	return (d.include == nil || slices.Contains(d.include, tool)) && !slices.Contains(d.exclude, tool)
}

// reference matches ${NAME} in its several forms. A bare $NAME counts only as a
// whole value or a bearer token, since passwords hold dollar signs too.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:env:)?([^}]*?)(:-[^}]*)?\}|^(Bearer )?\$([A-Z_][A-Z0-9_]*)$`)
})

// expansion fills in an entry's variables, and notes which those were.
type expansion struct {
	env       envvar.Set
	workspace string

	named, unset    []string
	toldOfWorkspace bool
	err             error
}

func (x *expansion) define(name string, e *entry) Definition {
	d := Definition{
		name: name, url: strings.TrimSpace(x.expand(e.URL)), headers: http.Header{}, dir: x.path(e.Cwd),
		include: e.IncludeTools, exclude: slices.Concat(e.ExcludeTools, e.DisabledTools),
		startLimit: seconds(e.StartSeconds), callLimit: seconds(e.TimeoutSeconds),
	}
	d.args = []string{x.path(e.Command)}
	for _, arg := range e.Args {
		d.args = append(d.args, x.path(string(arg)))
	}
	for _, variable := range slices.Sorted(maps.Keys(e.Env)) {
		d.env = append(d.env, variable+"="+x.expand(string(e.Env[variable])))
	}
	for _, header := range slices.Sorted(maps.Keys(e.Headers)) {
		d.headers.Set(header, strings.TrimSpace(x.expand(string(e.Headers[header]))))
	}
	d.toldOfWorkspace = x.toldOfWorkspace
	d.in = func(workspace string) Definition {
		return (&expansion{env: x.env, workspace: workspace}).define(name, e)
	}
	return d
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (x *expansion) path(written string) string {
	if rest, ok := strings.CutPrefix(written, "~/"); ok {
		written = "${HOME}/" + rest
	}
	return x.expand(written)
}

func (x *expansion) expand(written string) string {
	if !strings.Contains(written, "$") {
		return written
	}
	return reference().ReplaceAllStringFunc(written, func(match string) string {
		parts := reference().FindStringSubmatch(match)
		return parts[3] + x.value(parts[1]+parts[4], parts[2])
	})
}

func (x *expansion) value(name, fallback string) string {
	switch name {
	case "workspaceFolder":
		x.toldOfWorkspace = true
		return x.workspace
	case "userHome":
		name = "HOME"
	}
	if name == "" || strings.Trim(strings.ToUpper(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		x.err = fmt.Errorf("${%s} is not an environment variable; write ${NAME} or ${NAME:-default}", name)
		return ""
	}
	x.named = append(x.named, name)
	if value := x.env[name]; value != "" {
		return value
	}
	if fallback == "" && !slices.Contains(x.unset, name) {
		x.unset = append(x.unset, name)
	}
	return strings.TrimPrefix(fallback, ":-")
}

// under resolves a path that may be relative to dir.
func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
