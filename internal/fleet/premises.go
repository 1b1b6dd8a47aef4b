package fleet

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"bot/internal/failure"
	"bot/internal/files"
	"bot/internal/scratch"
)

const premisesPrefix = "worker-"

// Premises is the directory where one worker keeps everything. It is locked for
// as long as the worker lives, so the next can clear what a killed one left.
type Premises struct {
	Dir  string
	lock *os.File
}

// Occupy makes new premises in the scratch root, and clears any that are deserted.
func Occupy(root string) (*Premises, error) {
	// Holding the root keeps premises from being cleared between mkdir and lock.
	turn, err := lockDir(root, unix.LOCK_EX)
	if err != nil {
		return nil, failure.Filesystem("lock the scratch directory: %w", err)
	}
	others, _ := filepath.Glob(root + "/" + premisesPrefix + "*") // a root that reads as a bad pattern is not cleared
	p := new(Premises)
	if p.Dir, err = os.MkdirTemp(root, premisesPrefix); err == nil {
		p.lock, err = lockDir(p.Dir, unix.LOCK_EX)
	}
	turn.Close()
	if err != nil {
		return nil, failure.Filesystem("make the worker's directory: %w", err)
	}
	for _, dir := range others {
		if lock, err := lockDir(dir, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			_ = (&Premises{dir, lock}).Vacate() // or else by the next worker
		}
	}
	return p, nil
}

func lockDir(dir string, how int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Vacate removes the premises, and the handles of any $TMP in them.
func (p *Premises) Vacate() error {
	defer p.lock.Close()
	for _, tmp := range scratch.Handles() {
		if strings.HasPrefix(tmp.Path, p.Dir+"/") {
			os.Remove(tmp.Handle)
		}
	}
	return files.Remove(p.Dir)
}
