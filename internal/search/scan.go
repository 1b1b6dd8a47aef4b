package search

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"bot/internal/inspect"
	"bot/internal/record"
	"bot/internal/text"
)

// contextBytes is how much of a line an excerpt has on each side of the match.
const contextBytes = 60

var errLongLine = errors.New("has a line over 64 MiB, and was searched only that far")

// searchFile reads whole lines a buffer at a time, so that the search itself
// runs over large blocks.
func (s *searcher) searchFile(dir int, rel, child string) error {
	fd, err := record.OpenAt(dir, path.Base(rel), 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	for line, held := 1, 0; ; {
		if held == len(s.buffer) {
			if held > record.MaxLine {
				return errLongLine
			}
			s.buffer = append(s.buffer, make([]byte, min(held, record.MaxLine+1-held))...)
		}
		n, err := unix.Read(fd, s.buffer[held:])
		if err != nil {
			return err
		}
		whole := held // at the end, even a torn line is searched
		if n > 0 {
			if whole = bytes.LastIndexByte(s.buffer[held:held+n], '\n') + 1; whole > 0 {
				whole += held
			}
		}
		if line, err = s.searchLines(s.buffer[:whole], line, rel, child); err != nil || n == 0 {
			return err
		}
		if held += n - whole; whole > 0 {
			copy(s.buffer, s.buffer[whole:whole+held])
		}
	}
}

// searchLines takes a block that starts at line number, and returns the number
// of the line after it.
func (s *searcher) searchLines(block []byte, number int, rel, child string) (int, error) {
	if s.run == s.from.Run && rel == s.from.File {
		for ; number <= s.from.Line && len(block) > 0; number++ {
			_, block, _ = bytes.Cut(block, []byte("\n"))
		}
	}
	for {
		at, size := s.first(block)
		if at < 0 {
			return number + bytes.Count(block, []byte("\n")), nil
		}
		start := bytes.LastIndexByte(block[:at], '\n') + 1
		number += bytes.Count(block[:start], []byte("\n"))
		line, rest, _ := bytes.Cut(block[start:], []byte("\n"))
		err := s.add(Match{
			Run: s.run, Child: inspect.Optional(child), Stage: inspect.Optional(stageOf(rel, child, line)),
			File: rel, Line: number, Excerpt: excerpt(line, at-start, size),
		})
		if err != nil {
			return 0, err
		}
		block, number = rest, number+1
	}
}

// first finds the earliest of the needles.
func (s *searcher) first(block []byte) (at, size int) {
	at = -1
	for _, needle := range s.needles {
		if i := bytes.Index(block, needle); i >= 0 && (at < 0 || i < at) {
			at, size = i, len(needle)
		}
	}
	return at, size
}

func stageOf(rel, child string, line []byte) string {
	if path.Base(rel) == record.SessionFile {
		inRun := strings.TrimPrefix(strings.TrimPrefix(rel, child), "/")
		return strings.TrimPrefix(path.Dir(path.Dir(inRun)), "stages/")
	}
	var at record.At
	_ = json.Unmarshal(line, &at) // a damaged line names no stage
	return at.Stage
}

func excerpt(line []byte, at, size int) string {
	const slack = 4 // lets Suffix and Prefix find the edge of a character
	before := text.Suffix(string(line[max(at-contextBytes-slack, 0):at]), contextBytes)
	after := text.Prefix(string(line[at:min(at+size+contextBytes+slack, len(line))]), min(size, 4*contextBytes)+contextBytes)
	if at+len(after) < len(line) {
		after += "…"
	}
	if len(before) < at {
		before = "…" + before
	}
	return before + after
}
