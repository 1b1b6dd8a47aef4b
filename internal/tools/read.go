package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"bot/internal/text"
)

// maxCountedBytes is how far past a page the lines of a file are still counted.
const maxCountedBytes = 256 << 20

const byteOrderMark = "\uFEFF"

var errEnough = errors.New("the page is complete")

// Read runs the read tool.
func (w *Workspace) Read(ctx context.Context, arguments json.RawMessage) Result {
	var args struct {
		Path   string  `json:"path"`
		Offset integer `json:"offset"`
		Limit  integer `json:"limit"`
	}
	if err := decode(arguments, &args); err != nil {
		return failure("read", "", err)
	}
	p := page{first: max(int(args.Offset), 1), limit: maxLines}
	if args.Limit > 0 {
		p.limit = min(int(args.Limit), maxLines)
	}
	result, err := w.read(ctx, args.Path, &p)
	if err != nil {
		return failure("read", args.Path, err)
	}
	return result
}

func (w *Workspace) read(ctx context.Context, typed string, p *page) (Result, error) {
	path, err := w.Expand(typed)
	if err != nil {
		return Result{}, err
	}
	f, err := w.open(path, unix.O_RDONLY, 0)
	if err != nil {
		return Result{}, err
	}
	defer f.close() //nolint:errcheck // only read
	p.text.Grow(int(min(f.stat.Size, maxBytes)))
	masked := w.Masker.Writer(p)
	sniffed := sniffer{text: masked}
	if err = f.copyTo(ctx, &sniffed); err == nil {
		err = masked.Flush()
	}
	switch {
	case errors.Is(err, errImage):
		return w.readImage(ctx, f, sniffed.mime)
	case err != nil && !errors.Is(err, errEnough):
		return Result{}, err
	}
	return p.result(w)
}

// page keeps the asked-for lines of a stream and counts the rest.
type page struct {
	first, limit int

	text     strings.Builder
	shown    int  // whole lines in text
	whole    int  // their length
	full     bool // nothing more fits
	newlines int
	midLine  bool // the stream so far ends without a newline
	pastPage int  // bytes counted since it was full
}

func (p *page) Write(chunk []byte) (int, error) {
	if len(chunk) == 0 {
		return 0, nil
	}
	p.midLine = chunk[len(chunk)-1] != '\n'
	rest := chunk
	for len(rest) > 0 && !p.full {
		line := rest
		if end := bytes.IndexByte(rest, '\n'); end >= 0 {
			line = rest[:end+1]
		}
		rest = rest[len(line):]
		p.take(line)
	}
	p.newlines += bytes.Count(rest, []byte{'\n'})
	if p.pastPage += len(rest); p.pastPage > maxCountedBytes {
		return 0, errEnough
	}
	return len(chunk), nil
}

// take is given a line, or a piece of one.
func (p *page) take(line []byte) {
	wanted, ends := p.newlines+1 >= p.first, line[len(line)-1] == '\n'
	if ends {
		p.newlines++
	}
	switch room := maxBytes - p.text.Len(); {
	case !wanted:
	case len(line) > room:
		p.text.Write(line[:min(len(line), room+1)]) // one over, to see where a character ends
		p.full = true
	default:
		p.text.Write(line)
		if ends {
			p.shown, p.whole = p.shown+1, p.text.Len()
			p.full = p.shown == p.limit
		}
	}
}

func (p *page) result(w *Workspace) (Result, error) {
	lines := p.newlines
	if p.midLine {
		lines++
	}
	switch {
	case lines == 0 && p.first == 1:
		return Say("(empty file)"), nil
	case p.first > lines:
		return Result{}, fmt.Errorf("offset %d is past the end of the file, whose last line is %d", p.first, lines)
	}
	shown, note := p.excerpt(w, lines)
	if p.first == 1 {
		shown = strings.TrimPrefix(shown, byteOrderMark)
	}
	if !utf8.ValidString(shown) {
		shown = withNote(shown, "[Bytes that are not UTF-8 are shown as \uFFFD.]")
	}
	if note != "" {
		shown = withNote(shown, note)
	}
	if isBlank(shown) {
		shown += "(only white space)"
	}
	return Say(shown), nil
}

// excerpt returns the text to show and, if there is more, how to reach it.
func (p *page) excerpt(w *Workspace, lines int) (shown, note string) {
	shown, next := p.text.String(), p.first+p.shown
	if !p.full || next > lines {
		return shown, ""
	}
	total := fmt.Sprint(lines)
	if p.pastPage > maxCountedBytes {
		total = "at least " + total
	}
	if p.shown > 0 {
		return shown[:p.whole], fmt.Sprintf("[Showing lines %d-%d of %s. Use offset=%d to continue.]", p.first, next-1, total, next)
	}
	note = fmt.Sprintf("[Line %d of %s is cut at %s%s.", p.first, total, text.Size(maxBytes), w.ifBash("use bash for the rest of it"))
	if p.first < lines {
		note += fmt.Sprintf(" Use offset=%d to continue.", p.first+1)
	}
	return text.Prefix(shown, maxBytes), note + "]"
}
