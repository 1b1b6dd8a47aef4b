package shelf

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"bot/assembly"
	"bot/internal/bundle"
	"bot/internal/failure"
	"bot/internal/files"
)

// Pack writes an assembly as a bundle, and gives the file's absolute path.
func Pack(plan *assembly.Plan, typed string) (file string, digest files.Digest, err error) {
	if file, err = placeOfBundle(plan, typed); err == nil {
		digest, err = writeBundle(plan, file)
	}
	return file, digest, err
}

// placeOfBundle gives the absolute path to write, unless that would harm a file or the assembly.
func placeOfBundle(plan *assembly.Plan, typed string) (string, error) {
	file, err := filepath.Abs(typed)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(file); err == nil && !bundle.Is(file) {
		return "", failure.Request("value-invalid", "%s exists and is no bundle; name another file with --out", typed)
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		return "", failure.Request("value-invalid", "there is no folder %s; make it, or name another file with --out", filepath.Dir(file))
	}
	root, err := filepath.EvalSymlinks(plan.Dir)
	if err == nil && strings.HasPrefix(folder+"/", root+"/") {
		return "", failure.Request("value-invalid", "%s would be inside the assembly that it holds; name a file elsewhere with --out", typed)
	}
	return file, err
}

// writeBundle replaces file only once the whole bundle is on the disk.
func writeBundle(plan *assembly.Plan, file string) (files.Digest, error) {
	partial, err := os.OpenFile(filepath.Join(filepath.Dir(file), ".bot-pack-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return files.Digest{}, failure.Filesystem("write the bundle: %w", err)
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(plan.Pack(partial), partial.Sync(), partial.Close()); err != nil {
		return files.Digest{}, err
	}
	if err := os.Rename(partial.Name(), file); err != nil {
		return files.Digest{}, err
	}
	return files.Hash(file)
}
