// Package build says which bot this is.
package build

import (
	"runtime/debug"
	"sync"
)

// The Makefile stamps these. A plain `go build` leaves them as they are.
var (
	version = "0.1.0-dev"
	commit  = ""
)

// Info identifies the binary.
type Info struct {
	Version string
	Commit  string // empty when it was not built from a checkout
}

// Current describes the running binary.
func Current() Info { return current() }

var current = sync.OnceValue(func() Info {
	info := Info{Version: version, Commit: commit}
	if info.Commit != "" {
		return info
	}
	if embedded, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range embedded.Settings {
			if setting.Key == "vcs.revision" {
				info.Commit = setting.Value
			}
		}
	}
	return info
})

// Source is a record's runtime_source.
func (i Info) Source() string {
	if i.Commit == "" {
		return "unknown"
	}
	return "checkout"
}

// Digest is a record's runtime_digest: the commit, or nil.
func (i Info) Digest() *string {
	if i.Commit == "" {
		return nil
	}
	return &i.Commit
}

// String is the version, with the start of the commit when that is known.
func (i Info) String() string {
	if i.Commit == "" {
		return i.Version
	}
	return i.Version + " (" + i.Commit[:min(len(i.Commit), 12)] + ")"
}
