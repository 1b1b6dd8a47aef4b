package fleet

import (
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"bot/internal/bundle"
	"bot/internal/files"
	"bot/internal/text"
)

// parcelLimits bound an assembly, and an item's run directory.
var parcelLimits = bundle.Limits{Bytes: 2 << 30, Entries: 200_000}

// packer refuses what the other side would, before it fills the broker.
func packer(dir string) func(io.Writer) error {
	return func(w io.Writer) error {
		var names []string
		var size int64
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == dir {
				return err
			}
			if names = append(names, path[len(dir)+1:]); entry.IsDir() {
				return nil
			}
			info, err := entry.Info()
			if err == nil {
				size += info.Size()
			}
			return err
		})
		switch {
		case err != nil:
			return err
		case size > parcelLimits.Bytes || len(names) > parcelLimits.Entries:
			return fmt.Errorf("it holds %s in %d files and folders, and a fleet carries at most %s in %d; keep large data in shared storage",
				text.Size(size), len(names), text.Size(parcelLimits.Bytes), parcelLimits.Entries)
		}
		return bundle.Write(w, dir, names)
	}
}

// unpacker replaces what an earlier try left at dir.
func unpacker(dir string) func(io.Reader) error {
	return func(r io.Reader) error {
		if err := files.Remove(dir); err != nil {
			return err
		}
		return bundle.Extract(r, dir, parcelLimits)
	}
}
