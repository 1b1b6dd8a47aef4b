package inspect

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"bot/internal/failure"
	"bot/internal/record"
)

// Export is a copy of the items' outputs.
type Export struct {
	Directory string `json:"directory"`
	Copied    int    `json:"copied"`
}

// ExportOutputs copies the output of every item that is done into a new or
// empty directory, as ID.EXT; under its stage's name if there are several
// FANOUTs. An output that fails its hash is left out and makes this a failure,
// but does not keep the others from their owner.
func (r *Run) ExportOutputs(stage, dir string) (*Export, error) {
	fanouts, err := r.selectFanouts(stage)
	if err != nil {
		return nil, err
	}
	root, err := emptyDirectory(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	export, damaged := &Export{Directory: dir}, 0
	var first error
	for fanout, item := range itemsOf(fanouts) {
		if item.State != record.ItemPassed {
			continue
		}
		source, name, err := r.itemOutput(fanout, item)
		if err != nil {
			damaged, first = damaged+1, cmp.Or(first, err)
			continue
		}
		if len(fanouts) > 1 {
			name = fanout.Start.Stage + "/" + name
		}
		if err := source.saveAs(root, name); err != nil {
			return nil, failure.Filesystem("copied %d outputs to %s, then: %w", export.Copied, dir, err)
		}
		export.Copied++
	}
	if damaged > 0 {
		return nil, failure.Integrity("record-invalid", "copied %d outputs to %s, and left out %d that cannot be verified; the first: %s",
			export.Copied, dir, damaged, first)
	}
	return export, nil
}

func emptyDirectory(dir string) (*os.Root, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, failure.Request("value-invalid", "--outputs %s is a file; name a new or empty directory", dir)
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(dir, 0o777)
	}
	switch {
	case err != nil:
		return nil, failure.Filesystem("prepare --outputs: %w", err)
	case len(entries) > 0:
		return nil, failure.Integrity("destination-not-empty", "%s is not empty; name a new or empty directory, so that nothing is overwritten", dir)
	}
	return os.OpenRoot(dir)
}

// itemOutput opens an item's output and gives it a file name.
func (r *Run) itemOutput(fanout *record.Fanout, item *record.Item) (source verified, name string, err error) {
	owner, ref := r, item.Output
	if ref == nil { // its subflow_call still waited for an earlier item
		if owner, err = r.load(fanout.Dir(item)); err == nil {
			ref, err = owner.answer()
		}
		if err != nil {
			return source, "", err
		}
	}
	name = item.Item + path.Ext(ref.Path)
	if strings.Contains(name, "/") || !filepath.IsLocal(item.Item) {
		return source, "", failure.Integrity("record-invalid", "the item id %q cannot name a file", item.Item)
	}
	source, err = owner.verify("output", *ref)
	return source, name, err
}

// saveAs closes v, and leaves either the whole file or none.
func (v verified) saveAs(root *os.Root, name string) error {
	defer v.file.Close()
	if dir := path.Dir(name); dir != "." {
		if err := root.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, v.file, v.size)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, root.Remove(name))
	}
	return nil
}
