package spawner

import (
	"go/build"
	"slices"
	"testing"
)

// One late import would have every library initialise before the spawner does.
func TestImportsInitialiseEarly(t *testing.T) {
	early := []string{"bot/supervision/landlock", "errors", "io", "os", "runtime", "strconv", "sync", "sync/atomic", "syscall", "time", "unsafe"}
	linux := build.Default
	linux.GOOS = "linux"
	for _, dir := range []string{".", "../landlock"} {
		pkg, err := linux.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			if !slices.Contains(early, path) {
				t.Errorf("%s may initialise late: check with GODEBUG=inittrace=1", path)
			}
		}
	}
}
