package files

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"bot/internal/text"
)

// NoFollow is the flag that refuses a symbolic link.
const NoFollow = unix.O_NOFOLLOW

// TooLargeError is a file that is over its reader's limit.
type TooLargeError struct{ Size, Limit int64 }

func (e TooLargeError) Error() string { return "it is larger than " + text.Size(e.Limit) }

// openRegular is Open with flags, and with the file's permissions.
func openRegular(path string, flags int) (Source, fs.FileMode, error) {
	d, err := open(path, unix.O_RDONLY|unix.O_NOCTTY|flags, 0)
	if err != nil {
		return Source{}, 0, err
	}
	var stat unix.Stat_t
	if err = unix.Fstat(d.fd, &stat); err == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = ErrNotRegular
	}
	if err != nil {
		return Source{}, 0, d.close(wrap("read", path, err))
	}
	return Source{d, stat.Size}, fs.FileMode(stat.Mode).Perm(), nil
}

// Read gives a regular file of at most limit bytes, and never blocks.
func Read(path string, limit int64, flags int) ([]byte, fs.FileMode, error) {
	s, perm, err := openRegular(path, flags)
	if err != nil {
		return nil, 0, err
	}
	if s.size > limit {
		return nil, 0, s.close(TooLargeError{s.size, limit})
	}
	data, err := s.head(limit)
	return data, perm, err
}

// Head gives the start of a regular file, and never blocks.
func Head(path string, most int64) ([]byte, error) {
	s, _, err := openRegular(path, 0)
	if err != nil {
		return nil, err
	}
	return s.head(most)
}

func (s Source) head(most int64) ([]byte, error) {
	data := make([]byte, min(s.size, most))
	for done := 0; done < len(data); {
		n, err := unix.Read(s.fd, data[done:])
		if err != nil || n == 0 {
			return nil, s.close(wrap("read", s.path, cmp.Or(err, io.ErrUnexpectedEOF)))
		}
		done += n
	}
	return data, s.close(nil)
}

// HeadOfAny gives the start of any file, since a shell may name a pipe.
func HeadOfAny(path string, most int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most))
}

// Stream copies a regular file to w in flat memory, and hashes it.
func Stream(path string, flags int, w io.Writer) (Digest, fs.FileMode, error) {
	s, perm, err := openRegular(path, flags)
	if err != nil {
		return Digest{}, 0, err
	}
	digest, err := s.stream(w)
	return digest, perm, err
}

// Cause is an error without the path that it names.
func Cause(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}
