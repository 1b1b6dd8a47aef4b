//go:build !linux

package secrets

// HideProcess does nothing where there is no /proc.
func HideProcess() {}
