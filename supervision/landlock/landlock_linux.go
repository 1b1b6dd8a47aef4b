// Package landlock confines one thread, and whatever it starts, with Linux's
// Landlock. It calls the kernel itself, because the spawner imports it and must
// initialise before any library does.
package landlock

import (
	"errors"
	"runtime"
	"syscall"
	"unsafe"
)

// From linux/landlock.h. The calls have these numbers on every architecture.
const (
	sysCreateRuleset, sysAddRule, sysRestrictSelf = 444, 445, 446

	askVersion      = 1
	rulePathBeneath = 1
	prNoNewPrivs    = 38
	pathOnly        = 0x200000 // O_PATH

	execute, writeFile, readFile = 1 << 0, 1 << 1, 1 << 2
	removeOrMake                 = 0x1ff << 4 // a folder, file, device, socket, FIFO or link
	makeDevice                   = 1<<6 | 1<<11
	refer, truncate              = 1 << 13, 1 << 14
	bindAndConnectTCP            = 1<<0 | 1<<1

	reading    = execute | readFile
	writing    = writeFile | removeOrMake | refer | truncate
	fileRights = execute | writeFile | readFile | truncate
)

// Version is the kernel's Landlock ABI, or 0 if it has none.
func Version() int {
	version, _, errno := syscall.Syscall(sysCreateRuleset, 0, 0, askVersion)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// Ruleset is a descriptor of rules that deny what they do not allow.
type Ruleset int

func newRuleset(files, network uint64) (Ruleset, error) {
	handled := [2]uint64{files, network}
	fd, _, errno := syscall.Syscall(sysCreateRuleset, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	return Ruleset(fd), asError(errno)
}

// NewReading returns rules under which no file can be read until AllowReading.
// Listing folders stays allowed. With offline they deny TCP too.
func NewReading(offline bool) (Ruleset, error) {
	var network uint64
	if offline {
		network = bindAndConnectTCP
	}
	// Moving a file between folders must be allowed by every layer.
	r, err := newRuleset(reading|refer, network)
	if err != nil {
		return r, err
	}
	return r, r.allow("/", refer)
}

// AllowReading allows a file, or all beneath a folder.
func (r Ruleset) AllowReading(path string) error { return r.allow(path, reading) }

// allow passes over a path that is missing or a link.
func (r Ruleset) allow(path string, rights uint64) error {
	fd, err := syscall.Open(path, pathOnly|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(fd) }()
	var stat syscall.Stat_t
	if err := syscall.Fstat(fd, &stat); err != nil || stat.Mode&syscall.S_IFMT == syscall.S_IFLNK {
		return err
	}
	if stat.Mode&syscall.S_IFMT != syscall.S_IFDIR {
		rights &= fileRights
	}
	rule := struct {
		rights uint64
		parent int32
	}{rights, int32(fd)}
	_, _, errno := syscall.Syscall6(sysAddRule, uintptr(r), rulePathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return asError(errno)
}

// Within runs work on a thread that is under the reading rules and can write only
// to the given paths. The thread ends with it, since nothing lifts the rules.
func Within(reading Ruleset, writable []string, work func()) error {
	confined := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		err := restrict(reading, writable)
		if err == nil {
			work()
		}
		confined <- err
	}()
	return <-confined
}

func restrict(reading Ruleset, writable []string) error {
	writes, err := newRuleset(writing, 0)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(int(writes)) }()
	for _, path := range writable {
		if err := writes.allow(path, writing&^makeDevice); err != nil {
			return err
		}
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_PRCTL, prNoNewPrivs, 1, 0, 0, 0, 0)
	for _, layer := range []Ruleset{reading, writes} {
		if errno == 0 {
			_, _, errno = syscall.Syscall(sysRestrictSelf, uintptr(layer), 0, 0)
		}
	}
	return asError(errno)
}

func asError(errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
