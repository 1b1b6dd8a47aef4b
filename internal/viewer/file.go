package viewer

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"bot/internal/files"
	"bot/internal/record"
	"bot/internal/secrets"
	"bot/internal/text"
)

// maxText is how much of one file, or of one part of a message, is shown.
const maxText = 64 << 10

// folder is the directory of one record of a run's family.
type folder struct {
	runDir, child string
	masker        *secrets.Masker // for a text that is cut: half a secret cannot be masked later
}

// file is as much of a file as the page shows, or why it shows none.
type file struct {
	Path     string `json:"path"`
	Text     string `json:"text"`
	Bytes    int64  `json:"bytes"`
	Cut      bool   `json:"cut,omitempty"`
	Verified bool   `json:"verified,omitempty"`
	Problem  string `json:"problem,omitempty"`
}

func (f folder) open(name string) (*os.File, error) {
	return record.OpenBeneath(f.runDir, record.Within(f.child, name))
}

// names lists a directory. One that cannot be read has none.
func (f folder) names(dir string) (names []string) {
	entries, _ := record.ListBeneath(f.runDir, dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// read gives nil for a file that does not exist.
func (f folder) read(name string) *file {
	shown, err := f.show(record.Ref{Path: name}, false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return shown
}

// named reads a file that the record says exists.
func (f folder) named(name string) *file {
	shown, _ := f.show(record.Ref{Path: name}, false)
	return shown
}

// verified shows a file only if it still holds the bytes that were recorded.
func (f folder) verified(ref record.Ref) *file {
	shown, _ := f.show(ref, true)
	return shown
}

var (
	errChanged = errors.New("it no longer matches the hash in the record")
	errBinary  = errors.New("it is not UTF-8 text")
)

// show always gives a file, which also tells of the error.
func (f folder) show(ref record.Ref, verify bool) (*file, error) {
	shown := &file{Path: ref.Path}
	err := f.fill(shown, ref, verify)
	if err != nil {
		shown.Problem = problem(err)
	}
	return shown, err
}

func (f folder) fill(shown *file, ref record.Ref, verify bool) error {
	source, err := f.open(ref.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(source, 2*maxText))
	if err != nil {
		return err
	}
	shown.Bytes = info.Size()
	if verify {
		hash := sha256.New()
		hash.Write(head)
		if _, err := io.Copy(hash, source); err != nil {
			return err
		}
		if hex.EncodeToString(hash.Sum(nil)) != ref.SHA256 {
			return errChanged
		}
		if shown.Verified = true; !utf8.ValidString(text.Prefix(string(head), maxText)) {
			return errBinary
		}
	}
	whole := int64(len(head)) >= info.Size()
	masked := f.masker.MaskStart(string(head), whole)
	shown.Text, shown.Cut = text.Prefix(masked, maxText), !whole || len(masked) > maxText
	return nil
}

// problem words an error without the place of the run, since a report travels.
func problem(err error) string { return files.Cause(err).Error() }
