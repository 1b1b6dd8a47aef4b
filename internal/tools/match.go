package tools

import (
	"errors"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"bot/internal/secrets"
)

var (
	errEmptyText  = errors.New("is empty; give the text to replace")
	errNotFound   = errors.New("was not found; read the file again and copy the text exactly")
	errAmbiguous  = errors.New("matches more than one place; include more of the text around it")
	errMaskedText = errors.New("was not found: " + secrets.Marker + " only stands for a secret in the file; match the text beside it")
)

type span struct{ start, end int }

// patch is an edit located in a file. Lines that the edit only quotes are
// matched but not changed, and so keep their exact bytes.
type patch struct {
	index            int
	matched, changed span
	text             string
}

// folding is a way to spell text so that equivalent texts are equal.
type folding int

const (
	lineEnds   folding = iota // CRLF is LF
	lookalikes                // also no trailing space, and plain quotes, dashes and spaces
)

// bytes yields each byte of the folded text with the part of s it stands for.
func (f folding) bytes(s string) iter.Seq2[byte, span] {
	return func(yield func(byte, span) bool) {
		for i, innerUntil := 0, 0; i < len(s); {
			if f == lookalikes && i >= innerUntil {
				rest := strings.TrimLeftFunc(s[i:], isInlineSpace)
				if innerUntil = len(s) - len(rest); strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n") {
					i = innerUntil
				}
			}
			b, width := f.next(s[i:])
			if !yield(b, span{i, i + width}) {
				return
			}
			i += width
		}
	}
}

func (f folding) next(s string) (b byte, width int) {
	if strings.HasPrefix(s, "\r\n") {
		return '\n', 2
	}
	if f == lookalikes && s[0] >= utf8.RuneSelf {
		switch r, width := utf8.DecodeRuneInString(s); {
		case '\u2018' <= r && r <= '\u201B':
			return '\'', width
		case '\u201C' <= r && r <= '\u201F':
			return '"', width
		case '\u2010' <= r && r <= '\u2015', r == '\u2212':
			return '-', width
		case isInlineSpace(r):
			return ' ', width
		}
	}
	return s[0], 1
}

func isInlineSpace(r rune) bool {
	return r == ' ' || r == '\t' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r)
}

func (f folding) fold(s string) string {
	if f == lineEnds {
		return strings.ReplaceAll(s, "\r\n", "\n")
	}
	var folded strings.Builder
	folded.Grow(len(s))
	for b := range f.bytes(s) {
		folded.WriteByte(b)
	}
	return folded.String()
}

// matcher finds edits in one file, which it folds at most once each way.
type matcher struct {
	body   string
	folded [lookalikes + 1]string
}

func (m *matcher) locate(e replacement) (patch, error) {
	if strings.HasSuffix(e.old, "\r") && strings.HasSuffix(e.new, "\r") { // half of a CRLF
		e = replacement{e.old[:len(e.old)-1], e.new[:len(e.new)-1]}
	}
	if e.old == "" {
		return patch{}, errEmptyText
	}
	p, err := m.try(lineEnds, e, "")
	if errors.Is(err, errNotFound) {
		p, err = m.try(lookalikes, e, "")
	}
	// Space that ends oldText is only trailing space where the line ends too.
	if trimmed := strings.TrimRightFunc(e.old, isInlineSpace); errors.Is(err, errNotFound) && trimmed != e.old && !isBlank(trimmed) {
		p, err = m.try(lookalikes, replacement{trimmed, e.new}, "\n")
	}
	if errors.Is(err, errNotFound) && strings.Contains(e.old, secrets.Marker) {
		err = errMaskedText
	}
	return p, err
}

// try looks for the one place where the old text stands before the given one.
func (m *matcher) try(f folding, e replacement, before string) (patch, error) {
	if m.folded[f] == "" {
		m.folded[f] = f.fold(m.body)
	}
	haystack, needle := m.folded[f], f.fold(e.old)
	if before != "" {
		haystack += before // the end of the file ends a line too
	}
	at := strings.Index(haystack, needle+before)
	if at < 0 {
		return patch{}, errNotFound
	}
	if strings.Contains(haystack[at+1:], needle+before) {
		return patch{}, errAmbiguous
	}
	head, middle, tail := quotedLines(lineEnds.fold(e.old), lineEnds.fold(e.new))
	p := patch{matched: m.unfold(f, span{at, at + len(needle)})}
	p.changed = p.matched
	if head != "" {
		p.changed.start = m.unfold(f, span{at, at + len(f.fold(head))}).end
	}
	if kept := len(needle) - len(f.fold(tail)); kept == 0 {
		p.changed.end = p.changed.start
	} else if tail != "" {
		p.changed.end = m.unfold(f, span{at, at + kept}).end
	}
	p.text = m.withLineEnds(middle, p.changed, strings.Contains(e.new, "\r\n"))
	return p, nil
}

// unfold finds the bytes of the file that a part of the folded text stands for.
func (m *matcher) unfold(f folding, folded span) (raw span) {
	if len(m.folded[f]) == len(m.body) { // folding only ever shortens
		return folded
	}
	n := 0
	for _, source := range f.bytes(m.body) {
		if n == folded.start {
			raw.start = source.start
		}
		if n++; n == folded.end {
			raw.end = source.end
			break
		}
	}
	return raw
}

// quotedLines splits the new text into the lines it shares with the start of the
// old one, what differs, and the lines it shares with the end.
func quotedLines(old, updated string) (head, middle, tail string) {
	a, b := strings.SplitAfter(old, "\n"), strings.SplitAfter(updated, "\n")
	start, end := 0, len(updated)
	for len(a) > 1 && len(b) > 1 && a[0] == b[0] {
		start += len(b[0])
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		end -= len(b[len(b)-1])
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return updated[:start], updated[start:end], updated[end:]
}

// withLineEnds ends each line of text like the line it replaces, and further
// lines like the nearest one. In a file of one line, crlf decides.
func (m *matcher) withLineEnds(text string, replaced span, crlf bool) string {
	if !strings.Contains(text, "\n") {
		return text
	}
	if previous := strings.LastIndexByte(m.body[:replaced.start], '\n'); previous >= 0 {
		crlf = strings.HasSuffix(m.body[:previous], "\r")
	}
	var out strings.Builder
	at := replaced.start
	for line := range strings.Lines(text) {
		if at <= replaced.end {
			if n := strings.IndexByte(m.body[at:], '\n'); n >= 0 {
				crlf, at = strings.HasSuffix(m.body[:at+n], "\r"), at+n+1
			} else {
				at = replaced.end + 1
			}
		}
		if content, ends := strings.CutSuffix(line, "\n"); ends && crlf {
			line = content + "\r\n"
		}
		out.WriteString(line)
	}
	return out.String()
}
