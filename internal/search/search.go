// Package search finds literal text in the records and sessions of a home.
package search

import (
	"errors"
	"slices"
	"strings"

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

// spellings gives the query as typed and as it is stored inside a JSON string,
// where a quote, a backslash or a line break is escaped.
func spellings(query string) [][]byte {
	var needles [][]byte
	if !strings.ContainsRune(query, '\n') {
		needles = append(needles, []byte(query))
	}
	if stored := jsonfile.Escaped(query); stored != query {
		needles = append(needles, []byte(stored))
	}
	return needles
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
