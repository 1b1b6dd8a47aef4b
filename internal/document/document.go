// Package document reads Markdown files that open with fenced YAML.
package document

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// Document is a Markdown file, split at its closing fence.
type Document struct {
	Front Mapping
	// Body is valid UTF-8 and holds no HTML comment.
	Body string
}

// Error says what is wrong with a document and how to mend it.
type Error struct {
	Line    int // from 1; 0 when unknown
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("Line %d: %s", e.Line, e.Message)
}

// Parse reads a file that must open with frontmatter. CRLF reads as LF.
func Parse(data []byte) (*Document, error) {
	if err := checkMark(data); err != nil {
		return nil, err
	}
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	if !isFence(first) {
		return nil, whyUnfenced(data)
	}
	yamlText, body, closed := cutAtFence(rest)
	if !closed {
		return nil, &Error{1, "The frontmatter that opens here never closes. Add a line of --- after its keys."}
	}
	front, err := parseMapping(yamlText, 1)
	if err != nil {
		return nil, err
	}
	return &Document{front, prose(strings.ReplaceAll(string(body), "\r\n", "\n"))}, nil
}

// ParseOptional reads a file whose frontmatter may be absent. Such a file is
// all body, and keeps its line endings.
func ParseOptional(data []byte) (*Document, error) {
	if checkMark(data) != nil || opensWithFence(data) || hasDisplacedKeys(data) {
		return Parse(data)
	}
	return &Document{Body: prose(string(data))}, nil
}

// Text is the body without the blank lines around it.
func (d *Document) Text() string {
	body := strings.TrimRightFunc(d.Body, unicode.IsSpace)
	blank := len(body) - len(strings.TrimLeftFunc(body, unicode.IsSpace))
	return body[strings.LastIndexByte(body[:blank], '\n')+1:]
}

func isFence(line []byte) bool {
	return string(bytes.TrimRight(line, " \t\r")) == "---"
}

func opensWithFence(data []byte) bool {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	return isFence(first)
}

func cutAtFence(data []byte) (before, after []byte, found bool) {
	offset := 0
	for line := range bytes.Lines(data) {
		if isFence(bytes.TrimSuffix(line, []byte("\n"))) {
			return data[:offset], data[offset+len(line):], true
		}
		offset += len(line)
	}
	return nil, nil, false
}

// hasDisplacedKeys spots frontmatter behind stray white space or with bare CRs,
// whose keys would otherwise pass as prose and be lost.
func hasDisplacedKeys(data []byte) bool {
	trimmed := bytes.TrimSpace(data)
	if !bytes.HasPrefix(trimmed, []byte("---")) {
		return false
	}
	doc, err := Parse(bytes.ReplaceAll(trimmed, []byte("\r"), []byte("\n")))
	return err == nil && len(doc.Front) > 0
}

func checkMark(data []byte) error {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return &Error{1, "The file starts with a byte-order mark (BOM). Save it as UTF-8 without one."}
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return errUTF16()
	}
	return nil
}

func errUTF16() error {
	return &Error{1, "The file is UTF-16. Save it as UTF-8 without a byte-order mark."}
}

func whyUnfenced(data []byte) error {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	switch {
	case bytes.HasPrefix(data, []byte("-\x00-\x00")), bytes.HasPrefix(data, []byte("\x00-\x00-")):
		return errUTF16()
	case bytes.HasPrefix(data, []byte("---\r")):
		return &Error{1, "Lines end in a bare carriage return (CR). Save the file with LF or CRLF line endings."}
	case !opensWithFence(bytes.TrimSpace(data)):
		return &Error{1, "The file has no frontmatter. Start it with a line of ---, its keys if any, and another line of ---."}
	case len(bytes.TrimSpace(first)) == 0:
		return &Error{1, "The first line is blank. Remove it, so that the file starts with ---."}
	}
	return &Error{1, "The opening --- has white space around it. Remove it, so that the file starts with ---."}
}

// prose replaces each byte that is not UTF-8 and removes HTML comments. A
// comment that never closes is text.
func prose(body string) string {
	body = strings.Map(func(r rune) rune { return r }, body)
	var kept strings.Builder
	for {
		before, comment, _ := strings.Cut(body, "<!--")
		_, after, closed := strings.Cut(comment, "-->")
		if !closed {
			break
		}
		kept.WriteString(before)
		body = after
	}
	return kept.String() + body
}
