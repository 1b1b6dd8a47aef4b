package document

import "strings"

// Checklist returns the top-level list items under each heading whose text is
// exactly "Checklist".
func Checklist(body string) []string {
	if !strings.Contains(body, "Checklist") {
		return nil
	}
	var list []string
	for _, item := range listItems(body) {
		if item.heading == "Checklist" && item.text() != "" {
			list = append(list, item.text())
		}
	}
	return list
}

// Alternatives returns the code spans that open top-level list items.
func Alternatives(body string) []string {
	var names []string
	for _, item := range listItems(body) {
		line := item.text()
		ticks := line[:runOf(line, '`')]
		if name, _, closed := strings.Cut(line[len(ticks):], ticks); closed && ticks != "" {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// item is the first paragraph of a top-level list item.
type item struct {
	heading string
	lines   []string
}

func (i item) text() string { return strings.TrimSpace(strings.Join(i.lines, " ")) }

// scanner follows as much of CommonMark's block structure as tells a top-level
// list item from a nested one, from code and from a rule.
type scanner struct {
	items     []item
	heading   string
	fence     string // the run that opened the current code block
	inside    int    // the column of the open item's content; 0 outside a list
	wrapping  bool   // the next plain line continues the last item's text
	paragraph string // the plain line above, which an underline makes a heading
}

func listItems(body string) []item {
	var s scanner
	// Pasted text brings no-break spaces, which would silently hide an item or a heading.
	for line := range strings.Lines(strings.ReplaceAll(body, "\u00a0", " ")) {
		s.scan(indentOf(line), strings.TrimSpace(line))
	}
	return s.items
}

func (s *scanner) scan(indent int, line string) {
	paragraph, wrapping := s.paragraph, s.wrapping
	s.paragraph, s.wrapping = "", false
	nested := s.inside > 0 && indent >= s.inside
	if s.fence != "" && (nested || s.inside == 0 || line == "") {
		if strings.HasPrefix(line, s.fence) && runOf(line, s.fence[0]) == len(line) && indent < s.inside+4 {
			s.fence = ""
		}
		return
	}
	if line == "" {
		return
	}
	if s.fence = ""; indent < 4 || nested {
		s.fence = fenceOf(line)
	}
	marker := markerWidth(line)
	heading, isHeading := headingOf(line)
	switch {
	case wrapping && s.fence == "" && marker == 0 && !isHeading && !isRule(line):
		last := &s.items[len(s.items)-1]
		last.lines, s.wrapping = append(last.lines, line), true
	case nested, indent >= 4:
	case isHeading:
		s.heading, s.inside = heading, 0
	case paragraph != "" && (madeOf(line, "=") || madeOf(line, "-")):
		s.heading = paragraph
	case s.fence != "", isRule(line):
		s.inside = 0
	case marker > 0:
		s.items = append(s.items, item{s.heading, []string{line[marker:]}})
		s.inside, s.wrapping = indent+max(marker, 2), true
	default:
		s.inside, s.paragraph = 0, line
	}
}

func indentOf(line string) int {
	column := 0
	for _, c := range line {
		switch c {
		case ' ':
			column++
		case '\t':
			column += 4 - column%4
		default:
			return column
		}
	}
	return column
}

func runOf(s string, c byte) int {
	n := 0
	for n < len(s) && s[n] == c {
		n++
	}
	return n
}

func fenceOf(line string) string {
	if n := runOf(line, '~'); n >= 3 {
		return line[:n]
	}
	if n := runOf(line, '`'); n >= 3 && !strings.Contains(line[n:], "`") {
		return line[:n]
	}
	return ""
}

func headingOf(line string) (string, bool) {
	level := runOf(line, '#')
	rest := line[level:]
	if level == 0 || level > 6 || rest != "" && indentOf(rest) == 0 {
		return "", false
	}
	if open := strings.TrimRight(rest, "#"); strings.HasSuffix(open, " ") {
		rest = open
	}
	return strings.TrimSpace(rest), true
}

func isRule(line string) bool {
	mark := line[:1]
	return madeOf(mark, "-*_") && madeOf(line, mark+" \t") && strings.Count(line, mark) >= 3
}

// markerWidth is the length of a list marker with the space after it, or 0.
func markerWidth(line string) int {
	digits := len(line) - len(strings.TrimLeft(line, "0123456789"))
	marks := "-*+"
	if digits > 0 {
		marks = ".)"
	}
	if digits > 9 || digits == len(line) || strings.IndexByte(marks, line[digits]) < 0 {
		return 0
	}
	after := line[digits+1:]
	content := strings.TrimLeft(after, " \t")
	if after != "" && len(content) == len(after) {
		return 0
	}
	return len(line) - len(content)
}
