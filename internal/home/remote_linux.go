package home

import (
	"os"

	"golang.org/x/sys/unix"
)

// isRemote reports whether dir is on a network file system, where the flock of
// a run on another machine cannot be seen.
func isRemote(dir *os.File) bool {
	var stat unix.Statfs_t
	if unix.Fstatfs(int(dir.Fd()), &stat) != nil {
		return true
	}
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_FS_MAGIC:
		return true
	}
	return false
}
