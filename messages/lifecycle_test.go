package messages

import (
	"io/fs"
	"syscall"
	"testing"
)

func TestOnlyAFullDiskFaultsTheWholeRun(t *testing.T) {
	for errno, want := range map[syscall.Errno]bool{syscall.ENOSPC: true, syscall.EDQUOT: true, syscall.EACCES: false} {
		if got := Faulted(&fs.PathError{Op: "write", Path: "f", Err: errno}).RunWide; got != want {
			t.Errorf("%v: RunWide is %v", errno, got)
		}
	}
}
