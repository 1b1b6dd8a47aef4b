package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"bot/internal/text"
)

// Limits on one skill, counted with its links followed.
const (
	maxSkillEntries = 10_000
	maxSkillBytes   = 256 << 20
)

// CopySkill copies the skill folder src to dst, so that no change to the copy
// reaches the original. It follows links and keeps executable bits. It leaves
// out dot-entries, pipes, devices, and links that dangle or loop.
func CopySkill(src, dst string) error {
	info, err := os.Stat(src)
	if err != nil {
		return err
	}
	c := copier{skill: src}
	return c.folder(src, dst, []fs.FileInfo{info})
}

type copier struct {
	skill   string
	entries int
	bytes   int64
}

func (c *copier) folder(src, dst string, ancestors []fs.FileInfo) error {
	names, err := visibleNames(src, maxSkillEntries)
	if err != nil {
		return err
	}
	if c.entries += len(names); c.entries > maxSkillEntries {
		return fmt.Errorf("the skill %s holds more than %d entries; move some out", c.skill, maxSkillEntries)
	}
	if err := os.MkdirAll(dst, 0o700); err != nil {
		return err
	}
	for _, name := range names {
		if err := c.entry(filepath.Join(src, name), filepath.Join(dst, name), ancestors); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) entry(src, dst string, ancestors []fs.FileInfo) error {
	info, err := os.Stat(src)
	switch {
	case isAbsent(err):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return c.file(src, dst, info)
	case info.IsDir() && !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
		return c.folder(src, dst, append(ancestors, info))
	}
	return nil
}

func (c *copier) file(src, dst string, info fs.FileInfo) error {
	if c.bytes += info.Size(); c.bytes > maxSkillBytes {
		return fmt.Errorf("the skill %s is larger than %s; move some of it out", c.skill, text.Size(maxSkillBytes))
	}
	in, err := os.OpenFile(src, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return err
	}
	defer in.Close()
	// A child forked while a script is open for writing would make it unrunnable.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	out, err := os.OpenFile(dst, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, io.LimitReader(in, info.Size()))
	return errors.Join(err, out.Close())
}
