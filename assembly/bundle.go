package assembly

import (
	"errors"
	"fmt"
	"io"
	"os"

	"bot/internal/bundle"
	"bot/internal/files"
	"bot/internal/text"
)

const (
	// BundleExt ends the usual name of a packed assembly. Any name will do.
	BundleExt = ".bot.tgz"
	// MaxBundleBytes bounds the files of a packed assembly together.
	MaxBundleBytes = 1 << 30
)

// Pack writes what a run would copy as one bundle, whose bytes depend only on
// what the assembly's hash covers.
func (p *Plan) Pack(w io.Writer) error {
	var size int64
	for _, file := range p.Files {
		size += file.Size
	}
	if size > MaxBundleBytes {
		return Refusals{{ValueInvalid, p.Name, fmt.Sprintf("The assembly's files come to %s, and a bundle holds %s. Move bulky data to a slot.",
			text.Size(size), text.Size(MaxBundleBytes))}}
	}
	dir, err := os.MkdirTemp("", "bot-pack-")
	if err != nil {
		return err
	}
	defer discard(dir)
	if err := p.Capture(dir); err != nil {
		return err
	}
	names, err := bundle.List(dir)
	if err != nil {
		return err
	}
	return bundle.Write(w, dir, names)
}

// Unpack extracts a packed assembly into dir. A faulty bundle gives Refusals.
func Unpack(file, dir string) error {
	packed, err := os.Open(file)
	if err != nil {
		return err
	}
	defer packed.Close()
	err = bundle.Extract(packed, dir, bundle.Limits{Bytes: MaxBundleBytes, Entries: MaxEntries})
	if fault, ok := errors.AsType[*bundle.InvalidError](err); ok {
		return Refusals{{ValueInvalid, file, "This bundle " + fault.Reason + ". Make it again with `bot assembly pack`."}}
	}
	return err
}

// unpacked calls use with a folder that holds the assembly at path. For a bundle
// the folder lasts only that long, so nobody has to remember to remove it.
func unpacked(path string, packed bool, use func(dir string) error) error {
	if !packed {
		return use(path)
	}
	dir, err := os.MkdirTemp("", "bot-bundle-")
	if err != nil {
		return err
	}
	defer discard(dir)
	if err := Unpack(path, dir); err != nil {
		return err
	}
	return use(dir)
}

func discard(dir string) { _ = files.Remove(dir) } // it holds only copies

// within calls read while the target's files are on the disk for it.
func (r *reader) within(t target, read func()) {
	r.plan.Name, r.plan.Dir, r.plan.packed = t.name, t.dir, t.packed
	err := unpacked(t.dir, t.packed, func(dir string) error {
		r.dir = dir
		if read(); len(r.list) == 0 {
			r.seal()
		}
		return nil
	})
	if refusals, ok := errors.AsType[Refusals](err); ok {
		r.list = append(r.list, refusals...)
	} else if err != nil {
		r.refuse(PathMissing, r.inv.Target, "This bundle cannot be unpacked: %v. Check that $TMPDIR exists and has room.", err)
	}
}
