package tools

import (
	"errors"
	"fmt"
	"strings"

	"bot/internal/secrets"
)

// Workspace is where one session's tools work. Its methods are safe for
// concurrent use.
type Workspace struct {
	Dir      string // $PWD
	Slots    []Slot
	Masker   *secrets.Masker
	Images   bool   // the model can see images
	NoBash   bool   // the stage lacks that tool
	SpillDir string // for long command output; made when first needed
}

// Slot is a name, without its dollar sign, that a path may use.
type Slot struct{ Name, Value string }

// maxPathBytes is PATH_MAX on Linux.
const maxPathBytes = 4096

// Expand turns a path as an agent typed it into an absolute one. It is not
// cleaned: after a link, only the kernel knows what ".." means.
func (w *Workspace) Expand(path string) (string, error) {
	path = strings.TrimPrefix(path, "@")
	switch {
	case path == "":
		return "", errors.New("path is required")
	case len(path) > maxPathBytes:
		return "", fmt.Errorf("the path is longer than %d bytes", maxPathBytes)
	case strings.ContainsRune(path, 0):
		return "", errors.New("the path holds a NUL character")
	case path[0] == '~':
		return "", errors.New("a path may not start with ~; write it out in full")
	}
	// Names such as $id.tsx are real, but $HOME/x would make a folder called $HOME.
	if name, _ := variableAt(path); name != "" && name == strings.ToUpper(name) && w.slot(name) == "" {
		return "", fmt.Errorf("$%s is not a slot here; write the path out in full, or start it with ./ if that is its real name", name)
	}
	if path = w.expandSlots(path); path[0] == '/' {
		return path, nil
	}
	return strings.TrimSuffix(w.Dir, "/") + "/" + path, nil
}

func (w *Workspace) expandSlots(path string) string {
	expanded := ""
	for {
		dollar := strings.IndexByte(path, '$')
		if dollar < 0 {
			return expanded + path
		}
		name, width := variableAt(path[dollar:])
		if value := w.slot(name); value != "" {
			expanded, path = expanded+path[:dollar]+value, path[dollar+width:]
		} else {
			expanded, path = expanded+path[:dollar+1], path[dollar+1:]
		}
	}
}

// variableAt reads the $NAME or ${NAME} that s starts with, if any.
func variableAt(s string) (name string, width int) {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	s, isVariable := strings.CutPrefix(s, "$")
	s, braced := strings.CutPrefix(s, "{")
	rest := strings.TrimLeft(s, letters)
	name = s[:len(s)-len(rest)]
	switch {
	case !isVariable, braced && !strings.HasPrefix(rest, "}"):
		return "", 0
	case braced:
		return name, len("${}") + len(name)
	}
	return name, len("$") + len(name)
}

func (w *Workspace) slot(name string) string {
	for _, slot := range w.Slots {
		if slot.Name == name {
			return slot.Value
		}
	}
	if name == "PWD" {
		return w.Dir
	}
	return ""
}
