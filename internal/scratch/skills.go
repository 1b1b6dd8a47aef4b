package scratch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bot/assembly"
	"bot/internal/files"
	"bot/internal/workspace"
)

// CopySkills gives dir its own copy of every skill, so that nothing done to them
// there is seen elsewhere. A skill with an absolute Dir is a workspace's.
func CopySkills(skills []assembly.Skill, assemblyDir, dir string) error {
	for _, skill := range skills {
		if filepath.IsAbs(skill.Dir) {
			if err := workspace.CopySkill(skill.Dir, dir+"/"+skill.Name); err != nil {
				return err
			}
		}
		for _, file := range skill.Files {
			if err := copySkillFile(file, assemblyDir, dir+"/"+skill.Name+file.Path[len(skill.Dir):]); err != nil {
				return err
			}
		}
	}
	return nil
}

func copySkillFile(file assembly.File, assemblyDir, to string) error {
	mode := uint32(0o666)
	if file.Executable {
		mode = 0o777
		// A fork meanwhile would keep it open for writing, and so not executable.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	return errors.Join(files.Mkdir(path.Dir(to)), files.CopyVerified(assemblyDir+"/"+file.Path, to, file.SHA256, mode))
}

// Library lends copies of skills to child runs. A copy that comes back untouched
// is moved to the next borrower, which is many times cheaper than copying and
// removing, and keeps thousands of items from each leaving one behind. It is
// safe for concurrent use.
type Library struct {
	mu    sync.Mutex
	spare map[string][]*Loan // by set of skills
}

// Loan is one copy of a set of skills.
type Loan struct {
	set, dir string
	stamps   []stamp
}

// stamp changes when a file is written or a folder's entries change.
type stamp struct {
	path              string // below the loan's directory
	modified, changed unix.Timespec
	mode              uint32
}

// Lend fills the empty directory dir with a set of skills: from a spare copy, or
// else by fill.
func (l *Library) Lend(set, dir string, fill func() error) (*Loan, error) {
	for loan := l.take(set); loan != nil; loan = l.take(set) {
		if loan.untouched() && unix.Rename(loan.dir, dir) == nil {
			loan.dir = dir
			return loan, nil
		}
		_ = files.Remove(loan.dir) // scratch is a cache; what stays is only clutter
	}
	if err := fill(); err != nil {
		return nil, err
	}
	loan := &Loan{set: set, dir: dir}
	return loan, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		// Backdated, a write shows even within the clock tick that made the file.
		if err = errors.Join(err, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute))); err == nil {
			loan.stamps = append(loan.stamps, loan.stamp(path[len(dir):]))
		}
		return err
	})
}

func (l *Library) take(set string) *Loan {
	l.mu.Lock()
	defer l.mu.Unlock()
	spare := l.spare[set]
	if len(spare) == 0 {
		return nil
	}
	l.spare[set] = spare[:len(spare)-1]
	return spare[len(spare)-1]
}

// Return offers a copy to later borrowers.
func (l *Library) Return(loan *Loan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spare == nil {
		l.spare = map[string][]*Loan{}
	}
	l.spare[loan.set] = append(l.spare[loan.set], loan)
}

// Close removes the spare copies, for as long as ctx lasts.
func (l *Library) Close(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, loans := range l.spare {
		for _, loan := range loans {
			if ctx.Err() == nil {
				_ = files.Remove(loan.dir) // as in Lend
			}
		}
	}
	l.spare = nil
}

func (l *Loan) untouched() bool {
	return !slices.ContainsFunc(l.stamps, func(s stamp) bool { return s != l.stamp(s.path) })
}

func (l *Loan) stamp(path string) stamp {
	var stat unix.Stat_t
	_ = unix.Lstat(l.dir+path, &stat) // a missing file has a stamp of its own
	if path == "" {
		stat.Ctim = unix.Timespec{} // which moving it changes
	}
	return stamp{path, stat.Mtim, stat.Ctim, uint32(stat.Mode)} //nolint:unconvert // narrower on macOS
}
