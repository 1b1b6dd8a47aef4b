package secrets

import (
	"io"
	"strings"
	"sync"
)

// Marker stands where a secret was.
const Marker = "[masked secret]"

// Masker replaces the secrets it knows with Marker. It is safe for concurrent
// use, and a nil Masker knows none. Mask text before cutting it: half a secret
// cannot be recognized.
type Masker struct {
	mu    sync.RWMutex
	known index
}

// NewMasker knows the resolved secrets and those in environ.
func NewMasker(environ, resolved []string) *Masker {
	m := new(Masker)
	m.AddFrom(environ)
	for _, secret := range resolved {
		m.Add(secret)
	}
	return m
}

// AddFrom masks the secrets in environ from now on.
func (m *Masker) AddFrom(environ []string) {
	for _, entry := range environ {
		if _, value, _ := strings.Cut(entry, "="); holdsSecret(entry) {
			m.Add(value)
		}
	}
}

// AddNamed masks a value from now on, if its name and looks are a secret's.
func (m *Masker) AddNamed(name, value string) { m.AddFrom([]string{name + "=" + value}) }

// Add masks one more secret from now on. A dummy key is ignored.
func (m *Masker) Add(secret string) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, spelling := range spellings(secret) {
		m.known.add(spelling)
	}
}

// Finds reports whether s holds a secret.
func (m *Masker) Finds(s string) bool {
	if m == nil {
		return false
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.known.finds(s)
}

func (m *Masker) longest() int {
	if m == nil {
		return 0
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.known.longest
}

func (m *Masker) find(data []byte, n int) []span {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.known.find(data, n)
}

// Mask returns s without its secrets.
func (m *Masker) Mask(s string) string {
	if !m.Finds(s) {
		return s
	}
	var out strings.Builder
	w := Writer{masker: m, out: &out, held: []byte(s)}
	_ = w.Flush() // a Builder never fails
	return out.String()
}

// MaskStart is Mask for the start of a text. Unless that is the whole of it, the
// end is left out as far as a secret could be beginning there.
func (m *Masker) MaskStart(s string, whole bool) string {
	if whole {
		return m.Mask(s)
	}
	var out strings.Builder
	_, _ = m.Writer(&out).Write([]byte(s)) // a Builder never fails
	return out.String()
}

// Writer masks a stream, wherever its writes happen to split a secret.
type Writer struct {
	masker *Masker
	out    io.Writer
	held   []byte // the end of the stream, where a secret may be starting
	hidden int    // how much of held the last marker already stands for
	found  bool
}

// Writer returns a Writer onto out. Flush it at the end of the stream.
func (m *Masker) Writer(out io.Writer) *Writer { return &Writer{masker: m, out: out} }

// Found reports whether the stream so far held a secret.
func (w *Writer) Found() bool { return w.found }

func (w *Writer) Write(p []byte) (int, error) {
	longest := w.masker.longest()
	if longest == 0 {
		return w.out.Write(p)
	}
	w.held = append(w.held, p...)
	return len(p), w.release(len(w.held) - longest + 1)
}

// Flush writes what was held back.
func (w *Writer) Flush() error { return w.release(len(w.held)) }

// release writes the first n held bytes. Secrets that overlap share one marker,
// so that no part of either shows.
func (w *Writer) release(n int) error {
	if n <= 0 {
		return nil
	}
	var masked []byte
	done := w.hidden
	for _, s := range w.masker.find(w.held, n) {
		if s.start >= done {
			masked = append(append(masked, w.held[done:s.start]...), Marker...)
		}
		done, w.found = max(done, s.end), true
	}
	rest := w.held[min(done, n):n]
	if masked != nil {
		rest = append(masked, rest...)
	}
	_, err := w.out.Write(rest)
	w.held, w.hidden = w.held[:copy(w.held, w.held[n:])], max(done-n, 0)
	return err
}
