package assembly

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"bot/internal/files"
	"bot/internal/text"
)

// filesAtOnce bounds how many files are hashed or copied at a time.
const filesAtOnce = 8

type tooLargeError struct{ size, limit int64 }

func (e tooLargeError) Error() string {
	return "This file is " + text.Size(e.size) + ", over the limit of " + text.Size(e.limit) + ". Shorten it."
}

// source is a regular file, open for reading up to the size it had when opened.
// It does without os.File, whose offer of each file to the poller would double
// the system calls that reading an assembly takes.
type source struct {
	fd   int
	left int64
	File
}

// openSource does not block, even on a FIFO.
func openSource(path string, flags int) (*source, error) {
	fd, err := uninterrupted(func() (int, error) {
		return unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|flags, 0)
	})
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = files.ErrNotRegular
	}
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	perm := fs.FileMode(stat.Mode).Perm()
	return &source{fd, stat.Size, File{Size: stat.Size, Executable: perm&0o111 != 0, perm: perm}}, nil
}

func (s *source) Read(p []byte) (int, error) {
	if s.left == 0 {
		return 0, io.EOF
	}
	n, err := uninterrupted(func() (int, error) { return unix.Read(s.fd, p[:min(int64(len(p)), s.left)]) })
	switch {
	case err != nil:
		return 0, err
	case n == 0 && len(p) > 0:
		return 0, io.ErrUnexpectedEOF
	}
	s.left -= int64(n)
	return n, nil
}

func (s *source) close() { _ = unix.Close(s.fd) } // nothing was written

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// readFile reads and hashes a regular file of at most limit bytes.
func readFile(path string, limit int64, flags int) ([]byte, File, error) {
	s, err := openSource(path, flags)
	if err != nil {
		return nil, File{}, err
	}
	defer s.close()
	if s.Size > limit {
		return nil, File{}, tooLargeError{s.Size, limit}
	}
	data := make([]byte, s.Size)
	if _, err := io.ReadFull(s, data); err != nil {
		return nil, File{}, err
	}
	s.SHA256 = files.Sum(data).SHA256
	return data, s.File, nil
}

type copyBuffer [64 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// streamFile hashes a regular file of any size while copying it to w.
func streamFile(path string, w io.Writer) (File, error) {
	s, err := openSource(path, unix.O_NOFOLLOW)
	if err != nil {
		return File{}, err
	}
	defer s.close()
	buffer, _ := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	hash := sha256.New()
	_, err = io.CopyBuffer(io.MultiWriter(hash, w), s, buffer[:])
	s.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return s.File, err
}

// unreadable refuses a file that could not be read, with the given code if it
// was too large.
func (f *faults) unreadable(path, tooLarge string, err error) {
	if errors.As(err, new(tooLargeError)) {
		f.refuse(tooLarge, path, "%v", err)
		return
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	f.refuse(PathMissing, path, "This cannot be read: %v. Check that it exists and that you may read it.", err)
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
