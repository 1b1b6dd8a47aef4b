package process

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"bot/internal/files"
	"bot/supervision/landlock"
	"bot/supervision/spawner"
)

// Spawner starts every child of one run, from one separate process that ends
// them all when this program exits or dies. It is safe for concurrent use.
type Spawner struct {
	evidenceDir string
	hurried     atomic.Bool

	launch sync.Once
	link   atomic.Pointer[link]
	err    error // why there is no link
}

// NewSpawner returns a spawner whose process starts at first use. From the
// first child until Close, evidenceDir names the groups that may be alive.
func NewSpawner(evidenceDir string) *Spawner {
	return &Spawner{evidenceDir: evidenceDir}
}

// WarmSpawner is NewSpawner for a process that starts now, in the background, while
// its run has no directory yet. A failure is reported by Run.
func WarmSpawner() *Spawner {
	s := &Spawner{}
	go func() { _, _ = s.connect() }()
	return s
}

// RecordIn gives a WarmSpawner its evidenceDir, before the first child.
func (s *Spawner) RecordIn(evidenceDir string) { s.evidenceDir = evidenceDir }

func (s *Spawner) connect() (*link, error) {
	s.launch.Do(func() {
		l, err := openLink()
		if err != nil {
			s.err = fmt.Errorf("cannot start the process spawner: %w", err)
		}
		s.link.Store(l)
	})
	return s.link.Load(), s.err
}

// Confine gives the rules for reading that a confined scope's commands run under.
// If they cannot be given, those commands do not start.
func (s *Spawner) Confine(reading landlock.Ruleset) {
	if l, err := s.connect(); err == nil {
		l.tell(spawner.Confine, 0, int(reading))
	}
}

// Hurry kills everything with no grace, and does not wait. Every Run, pending
// or later, ends as cancelled.
func (s *Spawner) Hurry() {
	s.hurried.Store(true)
	if l := s.link.Load(); l != nil {
		go l.hurry()
	}
}

// Close ends everything beneath the spawner, waits for it and removes the
// evidence. A pending Run ends as cancelled. After an error some process may
// be left, and then the evidence stays.
func (s *Spawner) Close() error {
	s.launch.Do(func() { s.err = ErrClosed })
	if l := s.link.Load(); l != nil {
		defer files.Pin(s.evidenceDir)()
		return l.close()
	}
	return nil
}

// Alive reports whether a group named in evidenceDir may be alive. Evidence
// that is malformed, unreadable or in progress counts as alive.
func Alive(evidenceDir string) bool {
	groups, certain := spawner.ReadEvidence(evidenceDir)
	return !certain || slices.ContainsFunc(groups, spawner.GroupExists)
}
