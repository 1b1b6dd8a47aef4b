package files

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"sync"

	"golang.org/x/sys/unix"
)

// ErrNotRegular is the error for reading a folder, FIFO or device.
var ErrNotRegular = errors.New("not a regular file")

// Digest identifies a file's bytes.
type Digest struct {
	SHA256 string
	Bytes  int64
}

// Sum is the digest of data.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest{hex.EncodeToString(sum[:]), int64(len(data))}
}

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// Source is a regular file opened for one pass. Only the bytes that it held
// when opened are read, so a file that keeps growing cannot hold a reader.
type Source struct {
	descriptor
	size int64
}

// Open opens a regular file without ever blocking.
func Open(path string) (Source, error) {
	s, _, err := openRegular(path, 0)
	return s, err
}

// SaveAs copies the source to a new file, and closes it.
func (s Source) SaveAs(path string, mode uint32) (Digest, error) {
	d, err := create(path, mode)
	if err != nil {
		return Digest{}, s.close(err)
	}
	digest, err := s.stream(d)
	return digest, d.close(err)
}

func (s Source) stream(to io.Writer) (Digest, error) {
	buffer := buffers.Get().(*[128 << 10]byte) //nolint:forcetypeassert // the pool holds nothing else
	defer buffers.Put(buffer)
	hash, total := sha256.New(), int64(0)
	for total < s.size {
		n, err := unix.Read(s.fd, buffer[:min(int64(len(buffer)), s.size-total)])
		if err != nil {
			return Digest{}, s.close(wrap("read", s.path, err))
		}
		if n == 0 {
			break
		}
		hash.Write(buffer[:n])
		if _, err := to.Write(buffer[:n]); err != nil {
			return Digest{}, s.close(err)
		}
		total += int64(n)
	}
	return Digest{hex.EncodeToString(hash.Sum(nil)), total}, s.close(nil)
}

// Hash is the digest of a regular file.
func Hash(path string) (Digest, error) {
	s, err := Open(path)
	if err != nil {
		return Digest{}, err
	}
	return s.stream(io.Discard)
}

// Copy copies a regular file in flat memory, and gives the digest of what it copied.
func Copy(from, to string, mode uint32) (Digest, error) {
	s, err := Open(from)
	if err != nil {
		return Digest{}, err
	}
	return s.SaveAs(to, mode)
}

// DriftError says that a file no longer has the bytes that were recorded for it.
type DriftError struct{ File, Expected, Actual string }

func (e *DriftError) Error() string { return e.File + " changed during the run" }

// CopyVerified is Copy for a file whose hash is known.
func CopyVerified(from, to, sha string, mode uint32) error {
	digest, err := Copy(from, to, mode)
	return verify(from, sha, digest, err)
}

// Verify checks that a file still has the given hash.
func Verify(path, sha string) error {
	digest, err := Hash(path)
	return verify(path, sha, digest, err)
}

func verify(path, sha string, got Digest, err error) error {
	if err == nil && got.SHA256 != sha {
		return &DriftError{File: path, Expected: sha, Actual: got.SHA256}
	}
	return err
}
