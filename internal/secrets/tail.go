package secrets

import (
	"strings"
	"sync"

	"bot/internal/text"
)

// Tail keeps the end of what a child writes: much more than is shown, so that a
// secret is masked whole. It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	const keep = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept = append(t.kept, p...); len(t.kept) > 2*keep {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-keep:]...)
	}
	return len(p), nil
}

// Last gives at most limit bytes of the end, masked and trimmed.
func (t *Tail) Last(masker *Masker, limit int) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return text.Suffix(strings.TrimSpace(masker.Mask(string(t.kept))), limit)
}
