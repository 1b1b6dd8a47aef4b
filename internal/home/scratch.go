package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"bot/internal/failure"
	"bot/internal/files"
)

// ScratchRootPath is the directory that holds every run's scratch. It creates nothing.
func ScratchRootPath() (string, error) {
	cache, ok := baseDir("XDG_CACHE_HOME", ".cache")
	if !ok {
		return "", failure.Request("option-required", "HOME is not set, so there is no place for scratch files; set XDG_CACHE_HOME")
	}
	return filepath.Abs(filepath.Join(cache, "bot", "tmp"))
}

// ScratchRoot returns ScratchRootPath, having made it exist and be owner-only.
func ScratchRoot() (string, error) {
	root, err := ScratchRootPath()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(root)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(root, privateDir)
	case err != nil:
	case !info.IsDir() || !isMine(info):
		return "", failure.Integrity("home-insecure", "the scratch directory %s is not a directory of yours; remove it or set XDG_CACHE_HOME", root)
	case info.Mode().Perm() != privateDir:
		err = os.Chmod(root, privateDir)
	}
	if err != nil {
		return "", failure.Filesystem("prepare the scratch directory (XDG_CACHE_HOME moves it): %w", err)
	}
	return root, nil
}

// Scratch is the path of a run's entry in the scratch root. It creates nothing.
// Two homes can hold the same run name, so the entry is keyed by the home too,
// through a hash, because agents see this path.
func (h Home) Scratch(run string) (string, error) {
	root, err := ScratchRootPath()
	if err != nil {
		return "", err
	}
	dir := h.Dir
	if resolved, err := filepath.EvalSymlinks(dir); err == nil { // one home, however it is reached
		dir = resolved
	}
	return filepath.Join(root, run+"-"+files.Sum([]byte(dir)).SHA256[:12]), nil
}
