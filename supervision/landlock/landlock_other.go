//go:build !linux

// Package landlock confines a thread on Linux. Elsewhere it can only say so.
package landlock

import "syscall"

// Ruleset is never valid here.
type Ruleset int

// Version is 0: there is no Landlock.
func Version() int { return 0 }

// NewReading fails.
func NewReading(bool) (Ruleset, error) { return -1, syscall.ENOSYS }

// AllowReading fails.
func (Ruleset) AllowReading(string) error { return syscall.ENOSYS }

// Within fails, without running the work.
func Within(Ruleset, []string, func()) error { return syscall.ENOSYS }
