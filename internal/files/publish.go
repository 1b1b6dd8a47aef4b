package files

import (
	"errors"
	"os"
	"path/filepath"
)

// Publish has place give a whole, synced and private file its name. With
// os.Rename it replaces another file, and with os.Link it never does.
func Publish(path string, data []byte, place func(temporary, path string) error) error {
	temporary, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(data)
	if err := errors.Join(err, temporary.Chmod(0o600), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return place(temporary.Name(), path)
}
