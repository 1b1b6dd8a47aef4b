// Package search finds literal text in the records and sessions of a home.
package search

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"bot/internal/cursor"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/jsonfile"
)

const maxQuery = 4096

// Match is a line that holds the query.
type Match struct {
	Run     string  `json:"run"`
	Child   *string `json:"child"`
	Stage   *string `json:"stage"`
	File    string  `json:"file"` // relative to the root run's directory
	Line    int     `json:"line"`
	Excerpt string  `json:"excerpt"`
}

// Skipped is a file or directory that could not be searched.
type Skipped struct {
	Run, File, Message string
}

// Page is one page of matches, from the newest run back.
type Page struct {
	Matches []Match
	Skipped []Skipped
	Next    string
}

// place is the last match of a page.
type place struct {
	Run  string `json:"r"`
	File string `json:"f"`
	Line int    `json:"l"`
}

// errPageFull ends a search at the first match of the next page.
var errPageFull = errors.New("the page is full")

// searcher is one search under way.
type searcher struct {
	Page
	needles [][]byte
	limit   int
	from    place
	run     string
	buffer  []byte
}

// Find returns up to limit matches that follow the cursor after.
func Find(h home.Home, query string, limit int, after string) (Page, error) {
	switch {
	case query == "":
		return Page{}, failure.Request("value-empty", "the query is empty; give some text to look for")
	case len(query) > maxQuery:
		return Page{}, failure.Request("value-oversized", "the query is over %d bytes; look for a part of it", maxQuery)
	}
	listing := cursor.Key("search", query)
	from, err := cursor.Decode[place](listing, after)
	if err != nil {
		return Page{}, err
	}
	names, err := h.RunNames()
	if err != nil {
		return Page{}, err
	}
	s := &searcher{Page: Page{Matches: []Match{}}, needles: spellings(query), limit: limit, from: from, buffer: make([]byte, 256<<10)}
	for _, s.run = range slices.Backward(names) {
		if from.Run != "" && s.run > from.Run {
			continue
		}
		if errors.Is(s.searchRun(h.RunDir(s.run)), errPageFull) {
			last := s.Matches[limit-1]
			s.Next = cursor.Encode(listing, place{last.Run, last.File, last.Line})
			break
		}
	}
	return s.Page, nil
}

// spellings gives the query as typed and as it may stand inside a JSON string.
// A tool call's arguments are stored as their provider escaped them, which may
// be for HTML or for ASCII.
func spellings(query string) (needles [][]byte) {
	stored := jsonfile.Escaped(query)
	var forHTML bytes.Buffer
	json.HTMLEscape(&forHTML, []byte(stored))
	for _, form := range []string{query, stored, forHTML.String(), forASCII(stored)} {
		known := slices.ContainsFunc(needles, func(needle []byte) bool { return string(needle) == form })
		if !known && !strings.ContainsRune(form, '\n') {
			needles = append(needles, []byte(form))
		}
	}
	return needles
}

func forASCII(s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < unicode.MaxASCII {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

func (s *searcher) add(match Match) error {
	if len(s.Matches) == s.limit {
		return errPageFull
	}
	s.Matches = append(s.Matches, match)
	return nil
}

// note passes errPageFull on, and keeps any other error as a warning.
func (s *searcher) note(file string, err error) error {
	if err == nil || errors.Is(err, errPageFull) {
		return err
	}
	s.Skipped = append(s.Skipped, Skipped{s.run, file, err.Error()})
	return nil
}
