// Package scaffold writes out the folders that the binary carries.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bot/examples"
	"bot/internal/failure"
	"bot/internal/files"
)

//go:embed starter
var starter embed.FS

// The flow of a new assembly, and the script that plays its model's turns.
const (
	StarterFlow   = "main"
	StarterScript = "scripts/main.json"
)

// Starter makes dir a new assembly.
func Starter(dir string) error { return create(dir, starter, "starter") }

// Changelog makes dir a copy of the changelog example.
func Changelog(dir string) error { return create(dir, examples.Files, "changelog") }

// create makes dir, which must be new. After a failure it is not there.
func create(dir string, from fs.FS, root string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return failure.Filesystem("make the folder: %w", err)
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return failure.Request("value-invalid", "%s already exists; name a new folder", dir)
	} else if err != nil {
		return failure.Filesystem("make the folder: %w", err)
	}
	err := fs.WalkDir(from, root, func(name string, entry fs.DirEntry, err error) error {
		to := dir + strings.TrimPrefix(name, root)
		switch {
		case err != nil || name == root:
			return err
		case entry.IsDir():
			return os.Mkdir(to, 0o777)
		}
		return writeFile(to, from, name)
	})
	if err != nil {
		return errors.Join(err, files.Remove(dir))
	}
	return nil
}

// writeFile makes a script executable again, since embedding keeps no modes.
func writeFile(to string, from fs.FS, name string) error {
	content, err := fs.ReadFile(from, name)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if bytes.HasPrefix(content, []byte("#!")) {
		mode = 0o777
	}
	return os.WriteFile(to, content, mode)
}
