package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bot/internal/failure"
	"bot/internal/text"
)

// MaxLine is the most bytes that one line of a record may hold.
const MaxLine = 64 << 20

// Damage is the way in which a record is bad.
type Damage int

// The ways in which a record is bad.
const (
	Malformed    Damage = iota + 1 // a line is not an event
	Inconsistent                   // an event cannot follow those before it
	BadVersion                     // it is not in the format that we read
)

// InvalidError names the first bad line of a record. It arrives wrapped in the
// failure that a command should end with.
type InvalidError struct {
	Line   int    `json:"line"`
	Damage Damage `json:"-"`
	Why    string `json:"-"`
}

func (e *InvalidError) Error() string { return fmt.Sprintf("line %d of the record %s", e.Line, e.Why) }

func invalid(line int, damage Damage, why string) error {
	cause := "record-invalid"
	if damage == BadVersion {
		cause = "bad-version"
	}
	bad := &InvalidError{Line: line, Damage: damage, Why: text.Prefix(why, 512)}
	return failure.Integrity(cause, "%w; `bot run record RUN --raw` shows it as stored", bad).WithDetails(bad)
}

// Line is one line of a record.
type Line struct {
	Number int    // from 1
	Raw    []byte // without its newline; good until the next line is read
	Event  Event  // *Unknown for a kind that this version does not know
}

// Reader streams a record's events. It judges each line alone; a Fold judges
// whether they belong together.
type Reader struct {
	source  *bufio.Reader
	number  int
	pending [][]byte // the start of a line whose newline has not been read
	held    int      // bytes in pending
	failed  error
}

// NewReader reads a record from its first line.
func NewReader(source io.Reader) *Reader {
	return &Reader{source: bufio.NewReaderSize(source, 32<<10)}
}

// Next returns the next line, or io.EOF if there is no whole one. A last line
// with no newline is held back, so calling again follows a record as it grows.
// Any other error is final.
func (r *Reader) Next() (Line, error) {
	if r.failed != nil {
		return Line{}, r.failed
	}
	raw, err := r.readLine()
	if errors.Is(err, io.EOF) {
		return Line{}, io.EOF
	}
	r.number++
	var event Event
	if err == nil {
		event, err = r.decode(raw)
	}
	if err != nil {
		r.failed = err
		return Line{}, err
	}
	return Line{Number: r.number, Raw: raw, Event: event}, nil
}

func (r *Reader) readLine() ([]byte, error) {
	for {
		chunk, err := r.source.ReadSlice('\n')
		if err == nil {
			chunk = chunk[:len(chunk)-1]
		}
		if r.held+len(chunk) > MaxLine {
			return nil, invalid(r.number+1, Malformed, "is over "+text.Size(MaxLine))
		}
		if err == nil && r.pending == nil {
			return chunk, nil
		}
		if len(chunk) > 0 {
			r.pending, r.held = append(r.pending, bytes.Clone(chunk)), r.held+len(chunk)
		}
		switch {
		case err == nil:
			line := bytes.Join(r.pending, nil)
			r.pending, r.held = nil, 0
			return line, nil
		case errors.Is(err, io.EOF):
			return nil, err
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, failure.Filesystem("read the record: %w", err)
		}
	}
}

func (r *Reader) decode(raw []byte) (Event, error) {
	if r.number == 1 {
		if version, other := otherVersion(raw); other {
			return nil, invalid(1, BadVersion, fmt.Sprintf("is in format %s, and this bot reads format %d", version, Version))
		}
	}
	event, err := Decode(raw)
	if err != nil {
		return nil, invalid(r.number, Malformed, err.Error())
	}
	return event, nil
}

// otherVersion looks at the version alone, since in another version the other
// fields may have any shape.
func otherVersion(first []byte) (version string, other bool) {
	var start struct {
		Event  string          `json:"event"`
		Record json.RawMessage `json:"record"`
	}
	if json.Unmarshal(first, &start) != nil || start.Event != "run_start" {
		return "", false
	}
	if start.Record == nil {
		return "(none)", true
	}
	var number int
	return text.Prefix(string(start.Record), 32), json.Unmarshal(start.Record, &number) != nil || number != Version
}

// Decode turns one line into its event. An error completes the sentence
// "the line ...".
func Decode(raw []byte) (Event, error) {
	if len(bytes.TrimSpace(raw)) == 0 {
		return nil, errors.New("is blank")
	}
	if !utf8.Valid(raw) {
		return nil, errors.New("is not UTF-8")
	}
	// The guess spares nearly every line a second pass, and is trusted only if
	// the decoded event bears it out. The v2 decoder is several times as fast;
	// a line that it turns down gets the standard one's verdict.
	if guessed := blank(guessKind(raw)); guessed != nil {
		if jsonv2.Unmarshal(raw, guessed, jsontext.AllowDuplicateNames(true)) == nil && guessed.Head().Event == guessed.Kind() {
			return guessed, nil
		}
	}
	unknown := new(Unknown)
	if err := json.Unmarshal(raw, unknown); err != nil {
		return nil, undecodable(err)
	}
	if unknown.Event == "" {
		return nil, errors.New("names no event")
	}
	event := blank(unknown.Event)
	if event == nil {
		return unknown, nil
	}
	if err := json.Unmarshal(raw, event); err != nil {
		return nil, undecodable(err)
	}
	return event, nil
}

func guessKind(raw []byte) string {
	_, rest, _ := bytes.Cut(raw, []byte(`"event":"`))
	kind, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(kind)
}

func undecodable(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return fmt.Errorf("is not JSON (%w)", err)
	case mismatch.Field == "":
		return errors.New("is not a JSON object")
	default:
		return fmt.Errorf("has the wrong type of value in %s", mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:])
	}
}
