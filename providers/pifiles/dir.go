// Package pifiles keeps the files that bot shares with Pi: auth.json and
// models.json in Pi's agent directory.
package pifiles

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"

	"bot/internal/files"
	"bot/internal/text"
)

const (
	maxAuth   = 1 << 20
	maxModels = 16 << 20

	privateDir  = fs.ModeDir | 0o700
	privateFile = 0o600
)

// Error is a Pi file or directory that cannot be used.
type Error struct {
	Path   string
	Unsafe bool   // another account could have written it, as opposed to it being corrupt
	Cause  string // a sentence that names the path
	Action string // what mends it
}

func (e *Error) Error() string { return e.Cause + "; " + e.Action }

// Dir is Pi's agent directory.
type Dir string

// Locate finds the agent directory, which need not exist.
func Locate(env Env) Dir {
	dir := env["PI_CODING_AGENT_DIR"]
	if dir == "" {
		dir = "~/.pi/agent"
	}
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		dir = filepath.Join(home(env), dir[1:])
	} else if u, err := url.Parse(dir); err == nil && u.Scheme == "file" {
		dir = u.Path
	}
	return Dir(filepath.Clean(dir))
}

func home(env Env) string {
	if dir := env["HOME"]; dir != "" {
		return dir
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return "/"
}

// AuthPath is where credentials are stored.
func (d Dir) AuthPath() string { return filepath.Join(string(d), "auth.json") }

// ModelsPath is where the operator's own providers and models are listed.
func (d Dir) ModelsPath() string { return filepath.Join(string(d), "models.json") }

// read returns a file that only this account can have written. A missing
// file is empty.
func (d Dir) read(path string, limit int64) ([]byte, error) {
	if found, err := inspect(string(d), privateDir); !found || err != nil {
		return nil, err
	}
	if found, err := inspect(path, privateFile); !found || err != nil {
		return nil, err
	}
	data, _, err := files.Read(path, limit, files.NoFollow)
	if errors.As(err, new(files.TooLargeError)) {
		return nil, corrupt(path, err)
	}
	if err != nil {
		return nil, unreadable(path, err)
	}
	return data, nil
}

func inspect(path string, want fs.FileMode) (found bool, err error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return false, nil
	}
	if err != nil {
		return false, unreadable(path, err)
	}
	kind := "regular file"
	if want.IsDir() {
		kind = "directory"
	}
	unsafe := &Error{Path: path, Unsafe: true, Action: fmt.Sprintf("put a real %s with mode %04o in its place", kind, want.Perm())}
	switch stat, _ := info.Sys().(*syscall.Stat_t); {
	case info.Mode()&fs.ModeSymlink != 0:
		unsafe.Cause = path + " is a symbolic link"
	case info.Mode().Type() != want.Type():
		unsafe.Cause = path + " is not a " + kind
	case int(stat.Uid) != os.Geteuid():
		unsafe.Cause = path + " belongs to another account"
		unsafe.Action = fmt.Sprintf("if you trust it, run: chown %d %s", os.Geteuid(), text.ShellWord(path))
	case info.Mode().Perm() != want.Perm():
		unsafe.Cause = fmt.Sprintf("%s has mode %04o, not %04o", path, info.Mode().Perm(), want.Perm())
		unsafe.Action = fmt.Sprintf("run: chmod %o %s", want.Perm(), text.ShellWord(path))
	default:
		return true, nil
	}
	return true, unsafe
}

func unreadable(path string, err error) *Error {
	return &Error{Path: path, Cause: err.Error(), Action: "make it readable, or point PI_CODING_AGENT_DIR elsewhere"}
}

func corrupt(path string, err error) *Error {
	return &Error{Path: path, Cause: path + ": " + err.Error(), Action: "correct the file"}
}
