//go:build !linux && !darwin

package home

import "os"

// isRemote cannot tell here, so the lock's timestamp decides.
func isRemote(*os.File) bool { return true }
