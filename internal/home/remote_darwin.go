package home

import (
	"os"

	"golang.org/x/sys/unix"
)

// isRemote reports whether dir is on a network file system, where the flock of
// a run on another machine cannot be seen.
func isRemote(dir *os.File) bool {
	var stat unix.Statfs_t
	return unix.Fstatfs(int(dir.Fd()), &stat) != nil || stat.Flags&unix.MNT_LOCAL == 0
}
