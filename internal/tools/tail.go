package tools

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"bot/internal/text"
)

const maxSpillBytes = 64 << 20

// tail keeps the end of a stream. Once the start would be lost, it copies the
// stream to a file.
type tail struct {
	kept     []byte
	total    int64
	newlines int
	spill    spill
}

func (t *tail) Write(p []byte) (int, error) {
	t.total += int64(len(p))
	t.newlines += bytes.Count(p, []byte{'\n'})
	if t.total > maxBytes {
		t.spill.start(t.kept)
		t.spill.write(p)
	}
	// One byte more than is shown tells whether the first line is whole.
	const needed = maxBytes + 1
	fresh := p[max(len(p)-needed, 0):]
	if len(fresh) == needed || len(t.kept)+len(fresh) > 2*needed {
		t.kept = t.kept[:copy(t.kept, t.kept[len(t.kept)+len(fresh)-needed:])]
	}
	t.kept = append(t.kept, fresh...)
	return len(p), nil
}

// finish returns the text to show, with a note if that is not all of it.
func (t *tail) finish() string {
	defer t.spill.close()
	kept, lines := validUTF8(string(t.kept)), t.newlines
	if kept != "" && !strings.HasSuffix(kept, "\n") {
		lines++
	}
	shown, count := lastLines(kept, t.total == int64(len(t.kept)))
	if len(shown) == len(kept) && t.total == int64(len(t.kept)) {
		return shown
	}
	t.spill.start(t.kept)
	t.spill.close()
	extent := fmt.Sprintf("lines %d-%d of %d", lines-count+1, lines, lines)
	if count == 0 {
		shown = text.Suffix(kept, maxBytes)
		extent = fmt.Sprintf("the last %s of %s", text.Size(int64(len(shown))), text.Size(t.total))
	}
	return withNote(shown, "[Output cut. Showing "+extent+". "+t.spill.describe(t.total)+"]")
}

// lastLines returns as many whole lines from the end of s as a result holds. It
// returns none if a long line would leave most of the result unused.
func lastLines(s string, firstIsWhole bool) (shown string, count int) {
	start := len(s)
	for ; start > 0 && count < maxLines; count++ {
		previous := strings.LastIndexByte(s[:start-1], '\n') + 1
		if len(s)-previous > maxBytes || previous == 0 && !firstIsWhole {
			if len(s)-start < maxBytes/2 {
				return "", 0
			}
			break
		}
		start = previous
	}
	return s[start:], count
}

// spill is the fuller copy of an output. It stops at its limit or first error.
type spill struct {
	dir, name string
	started   bool
	path      string
	file      *os.File
	written   int64
}

func (s *spill) start(soFar []byte) {
	if s.started || s.dir == "" {
		return
	}
	s.started = true
	if os.MkdirAll(s.dir, 0o700) != nil {
		return
	}
	if file, err := os.CreateTemp(s.dir, s.name+"-*.log"); err == nil {
		s.file, s.path = file, file.Name()
		s.write(soFar)
	}
}

func (s *spill) write(p []byte) {
	if s.file == nil {
		return
	}
	n, err := s.file.Write(p[:min(int64(len(p)), maxSpillBytes-s.written)])
	if s.written += int64(n); err != nil || s.written == maxSpillBytes {
		s.close()
	}
}

func (s *spill) close() {
	if s.file != nil && s.file.Close() != nil {
		s.written = 0 // nothing is known to have arrived
	}
	s.file = nil
}

func (s *spill) describe(total int64) string {
	switch s.written {
	case 0:
		return "No fuller copy could be kept."
	case total:
		return "Full output: " + s.path
	}
	return fmt.Sprintf("The first %s of %s: %s", text.Size(s.written), text.Size(total), s.path)
}
