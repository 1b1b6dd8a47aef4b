package secrets

import "golang.org/x/sys/unix"

// HideProcess keeps unprivileged processes of the same user from reading this
// one's environment and memory through /proc or ptrace. Programs that it
// executes are not affected.
func HideProcess() {
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // fails only on a bad argument
}
