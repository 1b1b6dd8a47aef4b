package scratch

import (
	"errors"
	"os"
	"testing"

	"bot/internal/files"
)

func TestOnlyAnUntouchedCopyIsLentAgain(t *testing.T) {
	for name, c := range map[string]struct {
		use   func(dir string) error
		fills int
	}{
		"read":      {func(dir string) error { _, err := os.ReadFile(dir + "/s/SKILL.md"); return err }, 1},
		"same size": {func(dir string) error { return os.WriteFile(dir+"/s/SKILL.md", []byte("evil"), 0o666) }, 2},
		"added":     {func(dir string) error { return os.WriteFile(dir+"/s/more", nil, 0o666) }, 2},
		"new skill": {func(dir string) error { return os.Mkdir(dir+"/t", 0o777) }, 2},
		"removed":   {os.RemoveAll, 2},
		"chmod":     {func(dir string) error { return os.Chmod(dir+"/s/SKILL.md", 0o700) }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			var library Library
			fills := 0
			borrow := func(dir string) *Loan {
				loan, err := library.Lend("set", dir, func() error {
					fills++
					return errors.Join(files.Mkdir(dir+"/s"), files.Write(dir+"/s/SKILL.md", []byte("good")))
				})
				if err != nil {
					t.Fatal(err)
				}
				return loan
			}
			first, second := t.TempDir(), t.TempDir()
			library.Return(borrow(first))
			if err := c.use(first); err != nil {
				t.Fatal(err)
			}
			library.Return(borrow(second))
			if got, _ := os.ReadFile(second + "/s/SKILL.md"); string(got) != "good" || fills != c.fills {
				t.Errorf("got %q after %d copies", got, fills)
			}
			library.Close(t.Context())
			for _, dir := range []string{first, second} {
				if _, err := os.Stat(dir); err == nil {
					t.Errorf("%s was left behind", dir)
				}
			}
		})
	}
}
