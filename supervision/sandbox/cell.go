package sandbox

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"bot/supervision/landlock"
)

// Cell is what one stage may write.
type Cell struct {
	reading  landlock.Ruleset
	writable func() []string
}

// Cell confines a stage to pwd, which lies in workspace, and to its own folders.
// It touches no file until it is used, and its own folders need not exist yet.
func (p *Policy) Cell(workspace, pwd string, own ...string) *Cell {
	if p == nil {
		return nil
	}
	return &Cell{reading: p.reading, writable: sync.OnceValue(func() []string {
		paths := slices.Concat(p.writable, realPaths(own))
		// An earlier stage may have put a link to anywhere in the place of a workdir.
		if root, dir := realPath(workspace), realPath(pwd); within(dir, root) {
			paths = slices.Concat(paths, []string{dir}, worktreeStore(dir))
			if dir != root {
				paths = append(paths, worktreeStore(root)...)
			}
		}
		return paths
	})}
}

// With gives a cell that may also write paths.
func (c *Cell) With(paths []string) *Cell {
	if c == nil {
		return nil
	}
	return &Cell{reading: c.reading, writable: sync.OnceValue(func() []string { return slices.Concat(c.writable(), realPaths(paths)) })}
}

// Below gives a cell whose git can commit from a subfolder of the linked worktree at top.
func (c *Cell) Below(top string) *Cell {
	if c == nil {
		return nil
	}
	return &Cell{reading: c.reading, writable: sync.OnceValue(func() []string { return slices.Concat(c.writable(), worktreeStore(realPath(top))) })}
}

// Writable lists the paths that the stage may write, or is nil if it is not confined.
func (c *Cell) Writable() []string {
	if c == nil {
		return nil
	}
	return c.writable()
}

// Within runs work in this process under the same rules as the stage's commands,
// so that the kernel judges its paths and links too.
func Within[T any](c *Cell, work func() (T, error)) (value T, err error) {
	if c == nil {
		return work()
	}
	var panicked any
	if failed := landlock.Within(c.reading, c.writable(), func() {
		defer func() { panicked = recover() }()
		value, err = work()
	}); failed != nil {
		return value, fmt.Errorf("the sandbox cannot be entered: %w", failed)
	}
	if panicked != nil {
		panic(panicked) // where the caller's supervisor will see it
	}
	return value, err
}

// worktreeStore is where git must write to commit in a linked worktree: not the
// repository's configuration or hooks. The agent can rewrite its .git file, so
// that counts only if the repository names this tree in return.
func worktreeStore(tree string) []string {
	admin := realPath(pointer(tree, ".git", "gitdir: "))
	if filepath.Base(filepath.Dir(admin)) != "worktrees" || realPath(pointer(admin, "gitdir", "")) != tree+"/.git" {
		return nil
	}
	common := filepath.Dir(filepath.Dir(admin))
	return []string{admin, common + "/objects", common + "/refs", common + "/logs"}
}

// pointer reads one of git's files that hold a path.
func pointer(dir, name, prefix string) string {
	file, err := os.OpenFile(dir+"/"+name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return "/"
	}
	defer file.Close()
	var content []byte
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		content, _ = io.ReadAll(io.LimitReader(file, 4096))
	}
	path := strings.TrimPrefix(strings.TrimSpace(string(content)), prefix)
	if !filepath.IsAbs(path) {
		return filepath.Join(dir, path)
	}
	return path
}
