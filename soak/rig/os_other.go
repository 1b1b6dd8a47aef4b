//go:build !linux

package rig

import (
	"errors"
	"time"
)

var errNeedsLinux = errors.New("the soak and the benchmarks need Linux, where a process can adopt every orphan beneath it")

func Adopt() error { return errNeedsLinux }

func AwaitExit(int) (time.Duration, error) { return 0, errNeedsLinux }
