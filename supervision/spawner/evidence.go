package spawner

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

// The evidence is one text file of fixed-width lines, each rewritten in place:
// blank, a question mark while a fork is under way, or a process group's id.
const (
	evidenceFile = "/groups"
	freeSlot     = "       \n"
	forkingSlot  = "?      \n"
	slotSize     = len(freeSlot)
)

type evidence struct {
	dir   string
	fd    int
	slots int
	free  []int
}

// reserve marks a slot as forking. The first call makes the directory, so a
// run that starts no child leaves no trace.
func (e *evidence) reserve(dir string) (int, error) {
	if e.fd == NoFD {
		e.dir = dir
		if err := os.MkdirAll(e.dir, 0o700); err != nil {
			return 0, err
		}
		fd, err := syscall.Open(e.dir+evidenceFile, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_TRUNC|syscall.O_CLOEXEC, 0o600)
		if err != nil {
			return 0, err
		}
		e.fd = fd
	}
	if len(e.free) == 0 {
		e.free = append(e.free, e.slots)
		e.slots++
	}
	last := len(e.free) - 1
	slot := e.free[last]
	if err := e.write(slot, []byte(forkingSlot)); err != nil {
		return 0, err
	}
	e.free = e.free[:last]
	return slot, nil
}

// name and release ignore failure, which can only leave the slot looking alive.
func (e *evidence) name(slot, group int) {
	line := []byte(freeSlot)
	strconv.AppendInt(line[:0], int64(group), 10)
	_ = e.write(slot, line)
}

func (e *evidence) release(slot int) {
	_ = e.write(slot, []byte(freeSlot))
	e.free = append(e.free, slot)
}

func (e *evidence) write(slot int, line []byte) error {
	_, err := syscall.Pwrite(e.fd, line, int64(slot*slotSize))
	return err
}

// ReadEvidence returns the groups named in dir. It is not certain that these
// are all if a fork was under way, or the evidence is malformed or unreadable.
func ReadEvidence(dir string) (groups []int, certain bool) {
	data, err := os.ReadFile(dir + evidenceFile)
	if errors.Is(err, os.ErrNotExist) {
		others, err := os.ReadDir(dir)
		return nil, len(others) == 0 && (err == nil || errors.Is(err, os.ErrNotExist))
	}
	certain = err == nil && len(data)%slotSize == 0
	for ; len(data) >= slotSize; data = data[slotSize:] {
		line, digits := string(data[:slotSize]), 0
		for digits < slotSize-1 && line[digits] != ' ' {
			digits++
		}
		// To kill(2), groups 0 and 1 mean the caller's own and everything.
		if id, _ := strconv.Atoi(line[:digits]); id > 1 && line[digits:] == freeSlot[digits:] {
			groups = append(groups, id)
		} else if line != freeSlot {
			certain = false
		}
	}
	return groups, certain
}

// RemoveEvidence removes dir, if it exists and holds nothing else.
func RemoveEvidence(dir string) error {
	if dir == "" { // no child was ever started
		return nil
	}
	for _, path := range []string{dir + evidenceFile, dir} {
		if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
