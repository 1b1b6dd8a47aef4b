package files

import (
	"sync"

	"golang.org/x/sys/unix"
)

// maxTwinBytes bounds the text that Twins remembers.
const maxTwinBytes = 4 << 20

// Twins writes files that are never changed afterwards. One whose text was
// written before becomes a hard link to that, which spares 100,000 items an
// inode and a block each for their identical prompts. It is safe for concurrent use.
type Twins struct {
	mu    sync.Mutex
	paths map[string]string // by text
	bytes int
}

// Write creates a file that holds text.
func (t *Twins) Write(path, text string) error {
	t.mu.Lock()
	twin := t.paths[text]
	t.mu.Unlock()
	// A link fails past the filesystem's count, or where it has none.
	if twin != "" && unix.Link(twin, path) == nil {
		return nil
	}
	if err := Write(path, []byte(text)); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bytes += len(text) + len(path); t.paths == nil || t.bytes > maxTwinBytes {
		t.paths, t.bytes = map[string]string{}, 0
	}
	t.paths[text] = path
	return nil
}
