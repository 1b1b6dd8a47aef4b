package viewer

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"bot/internal/failure"
)

// reportMark is near the start of every report.
const reportMark = `<meta name="generator" content="bot run view">`

// Save writes the report whole or not at all, readable by its owner alone. It
// replaces an earlier report or an empty file, and nothing else.
func (r *Report) Save(path string) error {
	if !replaceable(path) {
		return failure.Integrity("destination-not-empty", "%s exists and is not a report; give --out another name, or remove it", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".report-*")
	if err == nil {
		defer os.Remove(draft.Name())
		_, err = draft.Write(r.HTML)
		if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
			err = os.Rename(draft.Name(), path)
		}
	}
	if err != nil {
		return failure.Filesystem("write the report %s: %s", path, problem(err))
	}
	return nil
}

func replaceable(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return true // if it is not just absent, writing says why
	}
	if !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	return info.Size() == 0 || bytes.Contains(head, []byte(reportMark))
}
