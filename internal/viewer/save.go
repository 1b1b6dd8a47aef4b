package viewer

import (
	"bytes"
	"os"

	"bot/internal/failure"
	"bot/internal/files"
)

// reportMark is near the start of every report.
const reportMark = `<meta name="generator" content="bot run view">`

// Save writes the report whole or not at all, readable by its owner alone. It
// replaces an earlier report or an empty file, and nothing else.
func (r *Report) Save(path string) error {
	if !replaceable(path) {
		return failure.Integrity("destination-not-empty", "%s exists and is not a report; give --out another name, or remove it", path)
	}
	if err := files.Publish(path, r.HTML, os.Rename); err != nil {
		return failure.Filesystem("write the report %s: %s", path, problem(err))
	}
	return nil
}

func replaceable(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return true // if it is not just absent, writing says why
	}
	head, err := files.Head(path, 256)
	return err == nil && info.Mode().IsRegular() && (len(head) == 0 || bytes.Contains(head, []byte(reportMark)))
}
