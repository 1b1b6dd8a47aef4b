package assembly

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"bot/internal/files"
)

// filesAtOnce bounds how many files are hashed or copied at a time.
const filesAtOnce = 8

// hashOf hashes a line for each file, in the order given.
func hashOf(all []File) string {
	hash := sha256.New()
	var line []byte
	for i, file := range all {
		if line = line[:0]; i > 0 {
			line = append(line, '\n')
		}
		line = append(append(append(line, file.Path...), ':'), file.SHA256...)
		if file.Executable {
			line = append(line, ":x"...)
		}
		hash.Write(line)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (r *reader) hashUnread() {
	hashed := make([]File, len(r.unread))
	i, err := eachFile(len(hashed), func(i int) (err error) {
		hashed[i], err = r.stream(r.unread[i], io.Discard)
		return err
	})
	if err != nil {
		r.unreadable(r.unread[i], ValueInvalid, err)
	}
	r.plan.Files = append(r.plan.Files, hashed...)
}

// eachFile does count jobs, a few at once, until one fails. It gives the first
// in order that did.
func eachFile(count int, job func(i int) error) (int, error) {
	errs := make([]error, count)
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			if errs[i] = job(i); errs[i] != nil {
				next.Store(int64(count))
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(count, filesAtOnce) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	for i, err := range errs {
		if err != nil {
			return i, err
		}
	}
	return 0, nil
}

// Capture makes the run's private copy at dst, with no file writable. It fails,
// naming the file, if any no longer holds the bytes that were hashed.
func (p *Plan) Capture(dst string) error {
	return unpacked(p.Dir, p.packed, func(src string) error { return p.capture(src, dst) })
}

func (p *Plan) capture(src, dst string) error {
	if err := p.makeFolders(dst); err != nil {
		return fmt.Errorf("copy the assembly: %w", err)
	}
	i, err := eachFile(len(p.Files), func(i int) error { return copyFile(p.Files[i], src, dst) })
	if err != nil {
		return fmt.Errorf("copy %s of the assembly: %w", p.Files[i].Path, err)
	}
	return nil
}

func (p *Plan) makeFolders(dst string) error {
	if err := os.MkdirAll(dst, 0o700); err != nil {
		return err
	}
	made := map[string]bool{".": true}
	var ensure func(dir string) error
	ensure = func(dir string) error {
		if made[dir] {
			return nil
		}
		made[dir] = true
		if err := ensure(path.Dir(dir)); err != nil {
			return err
		}
		return os.Mkdir(filepath.Join(dst, dir), 0o700)
	}
	for _, file := range p.Files {
		if err := ensure(path.Dir(file.Path)); err != nil {
			return err
		}
	}
	return ensure("flows") // an assembly needs it even when it is empty
}

// ErrChanged means that a file was edited between reading and copying.
var ErrChanged = errors.New("the file changed while the run was starting; start it again")

func copyFile(file File, src, dst string) error {
	perm := file.perm&^0o222 | 0o400
	if file.Executable {
		// A child forked while this is open for writing would make it "text file busy".
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		perm |= 0o100
	}
	err := files.CopyVerified(filepath.Join(src, file.Path), filepath.Join(dst, file.Path), file.SHA256, uint32(perm))
	if errors.As(err, new(*files.DriftError)) {
		return ErrChanged
	}
	return err
}
