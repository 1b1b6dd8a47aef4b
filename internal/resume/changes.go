package resume

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"bot/assembly"
	"bot/internal/record"
)

// Changes names the files in which plan differs from the donor's own copy of the
// assembly, each with how. It names none if that copy is gone.
func (d *Donor) Changes(plan *assembly.Plan) (changes []string) {
	was := map[string]fs.FileMode{}
	_ = fs.WalkDir(os.DirFS(d.Dir+"/"+record.AssemblyDir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // what cannot be read is reported as added
		}
		if info, err := entry.Info(); err == nil {
			was[name] = info.Mode()
		}
		return nil
	})
	if len(was) == 0 {
		return nil
	}
	for _, file := range plan.Files {
		mode, existed := was[file.Path]
		delete(was, file.Path)
		switch {
		case !existed:
			changes = append(changes, file.Path+" (added)")
		case !d.holds(record.Ref{Path: record.AssemblyDir + "/" + file.Path, SHA256: file.SHA256}):
			changes = append(changes, file.Path+" (edited)")
		case file.Executable != (mode&0o111 != 0):
			changes = append(changes, file.Path+" (mode changed)")
		}
	}
	for name := range was {
		changes = append(changes, name+" (removed)")
	}
	slices.Sort(changes)
	return changes
}

func (d *Donor) holds(ref record.Ref) bool {
	_, err := copyRef(context.Background(), d.Dir, ref, "")
	return err == nil
}
