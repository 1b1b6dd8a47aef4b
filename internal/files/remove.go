package files

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// pins has a place for each entry that is pinned.
var pins = make(chan struct{}, 8)

// Pin holds an entry that is about to be removed, so that its name goes at once
// and its block is freed in the background, after release. On a disk mounted with
// discard the freeing is a wait of half a millisecond, and every stage ends with two.
func Pin(path string) (release func()) {
	select {
	case pins <- struct{}{}:
	default:
		return func() {}
	}
	d, err := open(path, pinFlags, 0)
	if err != nil {
		return func() { <-pins }
	}
	return func() {
		go func() {
			_ = d.close(nil) // nothing was written
			<-pins
		}()
	}
}

// Remove deletes a tree, read-only folders included, without following links.
func Remove(path string) error {
	if unix.Rmdir(path) == nil || os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700) // what cannot be unlocked fails the removal below
		}
		return nil
	})
	return os.RemoveAll(path)
}
