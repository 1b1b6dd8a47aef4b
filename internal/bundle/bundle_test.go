package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var roomy = Limits{Bytes: 1000, Entries: 10}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample makes the same folder each time, but for its modes and times.
func sample(t *testing.T, umask fs.FileMode, modified time.Time) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "a/empty"), 0o777&^umask))
	for name, mode := range map[string]fs.FileMode{"a/gate": 0o777, ".dot": 0o666, "a/" + strings.Repeat("é", 100): 0o666} {
		file := filepath.Join(dir, name)
		must(t, os.WriteFile(file, []byte(name), 0o600))
		must(t, os.Chmod(file, mode&^umask))
		must(t, os.Chtimes(file, modified, modified))
	}
	return dir
}

func pack(t *testing.T, dir string, arrange func([]string)) []byte {
	t.Helper()
	names, err := List(dir)
	must(t, err)
	arrange(names)
	var out bytes.Buffer
	must(t, Write(&out, dir, names))
	return out.Bytes()
}

func TestEqualFoldersGiveEqualBundles(t *testing.T) {
	first := pack(t, sample(t, 0o002, time.Unix(1e9, 0)), slices.Sort)
	if second := pack(t, sample(t, 0o077, time.Now()), slices.Reverse); !bytes.Equal(first, second) {
		t.Error("modes, times or order changed the bundle")
	}
	out := filepath.Join(t.TempDir(), "out")
	must(t, Extract(bytes.NewReader(first), out, roomy))
	if !bytes.Equal(first, pack(t, out, slices.Sort)) {
		t.Error("the extracted folder differs")
	}
	content, err := os.ReadFile(filepath.Join(out, "a/gate"))
	must(t, err)
	info, err := os.Stat(filepath.Join(out, "a/gate"))
	must(t, err)
	if string(content) != "a/gate" || info.Mode() != 0o700 {
		t.Errorf("the gate holds %q with mode %v", content, info.Mode())
	}
}

func TestWriteRefusesALink(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Symlink(".", filepath.Join(dir, "link")))
	if err := Write(new(bytes.Buffer), dir, []string{"link"}); !errors.Is(err, ErrNotPlain) {
		t.Errorf("got %v", err)
	}
}

func forged(t *testing.T, headers ...tar.Header) []byte {
	t.Helper()
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for _, header := range headers {
		must(t, archive.WriteHeader(&header))
		_, err := archive.Write(make([]byte, header.Size))
		must(t, err)
	}
	must(t, errors.Join(archive.Close(), compressed.Close()))
	return out.Bytes()
}

func TestExtractRefuses(t *testing.T) {
	good := forged(t, tar.Header{Name: "a", Size: 9})
	comment := tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": strings.Repeat("x", 1<<18)}}
	for _, c := range []struct {
		want   string
		bundle []byte
	}{
		{"leads out", forged(t, tar.Header{Name: "../a"})},
		{"leads out", forged(t, tar.Header{Name: filepath.Join(t.TempDir(), "a")})},
		{"not a plain file", forged(t, tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: ".."})},
		{"not a plain file", forged(t, tar.Header{Name: "a", Typeflag: tar.TypeLink, Linkname: "b"})},
		{"not a plain file", forged(t, tar.Header{Name: "a", Typeflag: tar.TypeFifo})},
		{"already taken", forged(t, tar.Header{Name: "a"}, tar.Header{Name: "./a"})},
		{"already taken", forged(t, tar.Header{Name: "a"}, tar.Header{Name: "a/b"})},
		{"more than 1000 bytes", forged(t, tar.Header{Name: "a", Size: 600}, tar.Header{Name: "b", Size: 401})},
		{"more than 1000 bytes", forged(t, comment)},
		{"more than 10 files", forged(t, tar.Header{Name: strings.Repeat("d/", 10) + "a"})},
		{"more than 4096", forged(t, tar.Header{Name: strings.Repeat("a", 4097)})},
		{"damaged", good[:len(good)-1]},
		{"damaged", []byte("some text, and no bundle")},
		{"damaged", nil},
	} {
		parent := t.TempDir()
		err := Extract(bytes.NewReader(c.bundle), filepath.Join(parent, "out"), roomy)
		if !errors.As(err, new(*InvalidError)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if _, err := os.Lstat(filepath.Join(parent, "a")); err == nil {
			t.Errorf("%s: wrote outside the folder", c.want)
		}
	}
}

func TestExtractTakesExactlyItsLimits(t *testing.T) {
	bundle := forged(t, tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "./d/a", Size: 9})
	must(t, Extract(bytes.NewReader(bundle), t.TempDir(), Limits{Bytes: 9, Entries: 2}))
}
