package spawner

import (
	"go/build"
	"slices"
	"testing"
)

// One late import would have every library initialise before the spawner does.
func TestImportsInitialiseEarly(t *testing.T) {
	early := []string{"errors", "io", "os", "runtime", "strconv", "sync", "sync/atomic", "syscall", "time", "unsafe"}
	linux := build.Default
	linux.GOOS = "linux"
	pkg, err := linux.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if !slices.Contains(early, path) {
			t.Errorf("%s may initialise late: check with GODEBUG=inittrace=1", path)
		}
	}
}
