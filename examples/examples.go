// Package examples holds the example that the binary carries.
package examples

import "embed"

// Files holds the folder changelog, without its executable bits.
//
//go:embed changelog
var Files embed.FS
