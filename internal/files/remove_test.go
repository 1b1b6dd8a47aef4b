package files

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"testing"
	"testing/synctest"

	"golang.org/x/sys/unix"
)

func TestAPinnedEntryIsGoneAtOnceAndEveryPinComesBack(t *testing.T) {
	dir := t.TempDir()
	kinds := []func(string) error{
		Mkdir,
		func(path string) error { return os.Symlink(dir, path) },
		func(path string) error { return unix.Mkfifo(path, 0o600) },
		func(string) error { return nil },
	}
	synctest.Test(t, func(t *testing.T) {
		var releases []func()
		for i := range 3 * cap(pins) {
			path := dir + "/" + strconv.Itoa(i)
			if err := kinds[i%len(kinds)](path); err != nil {
				t.Fatal(err)
			}
			releases = append(releases, Pin(path))
			if err := Remove(path); err != nil {
				t.Fatal(err)
			}
			if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s is still there: %v", path, err)
			}
		}
		for _, release := range releases {
			release()
		}
		if synctest.Wait(); len(pins) > 0 {
			t.Errorf("%d pins are still held", len(pins))
		}
	})
}
