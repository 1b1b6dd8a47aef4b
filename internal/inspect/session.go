package inspect

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"unicode/utf8"

	"bot/internal/cursor"
	"bot/internal/failure"
	"bot/internal/record"
	"bot/internal/text"
)

// maxPageBytes ends a page early, since messages can hold images.
const maxPageBytes = 16 << 20

// Transcript is one page of a stage's session.
type Transcript struct {
	Run      string            `json:"run"`
	Child    *string           `json:"child"`
	Stage    string            `json:"stage"`
	Repeat   *int              `json:"repeat"`
	Messages []json.RawMessage `json:"messages"`

	Skipped int    `json:"-"` // messages before this page
	Next    string `json:"-"`
}

// OpenSession opens the transcript of a stage's repeat; its latest if repeat is 0.
func (r *Run) OpenSession(name string, repeat int) (*os.File, *record.Stage, error) {
	stage, err := r.findStage(name, repeat)
	switch {
	case err != nil:
		return nil, nil, err
	case stage.Carried != nil:
		return nil, nil, failure.NotFound("session-missing", "the stage %s was carried over from the run %s, and has no session in this one", name, stage.Carried.From)
	case stage.Attempts[0].Start.Session == "":
		return nil, nil, failure.NotFound("session-missing", "the stage %s runs a program and has no session; `%s` shows what it printed", name, r.command("check", "run"))
	}
	file, err := record.OpenBeneath(r.Dir(), r.path(stage.Attempts[0].Start.Session))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, failure.NotFound("session-missing", "the stage %s has no transcript: %w", name, err)
	}
	return file, stage, err
}

// Session reads up to limit messages that follow the cursor after.
func (r *Run) Session(name string, repeat, limit int, after string) (*Transcript, error) {
	file, stage, err := r.OpenSession(name, repeat)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	listing := r.listing("session " + stage.Stage + " " + strconv.Itoa(stage.Repeat))
	skip, err := cursor.Decode[uint32](listing, after)
	if err != nil {
		return nil, err
	}
	page := &Transcript{r.Name, Optional(r.Child), stage.Stage, Optional(stage.Repeat), []json.RawMessage{}, int(skip), ""}
	size := 0
	next, err := ScanSession(file, page.Skipped, func() bool { return len(page.Messages) == limit || size > maxPageBytes }, func(line []byte) bool {
		page.Messages, size = append(page.Messages, bytes.Clone(line)), size+len(line)
		return bytes.HasPrefix(line, []byte("{")) && utf8.Valid(line) && json.Valid(line)
	})
	if errors.Is(err, errNoMessage) {
		return nil, failure.Integrity("record-invalid", "in %s, %w; --raw shows it as stored", file.Name(), err)
	}
	if next > 0 {
		page.Next = cursor.Encode(listing, next)
	}
	return page, err
}

var errNoMessage = errors.New("is not a message")

// ScanSession gives take the lines of a session after the first skip, until the
// page is full. take reports whether its line is a message. next is the skip of
// the next page, or 0 if there is none.
func ScanSession(session io.Reader, skip int, full func() bool, take func(line []byte) bool) (next int, err error) {
	lines := bufio.NewScanner(session)
	lines.Buffer(nil, record.MaxLine+1)
	lines.Split(wholeLines)
	for ; lines.Scan(); next++ {
		switch {
		case next < skip:
		case full():
			return next, nil
		case !take(lines.Bytes()):
			return 0, fmt.Errorf("line %d %w", next+1, errNoMessage)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return 0, fmt.Errorf("line %d is over %s, so it %w", next+1, text.Size(record.MaxLine), errNoMessage)
	}
	return 0, lines.Err()
}

// wholeLines drops a last line with no newline, which may be half written.
func wholeLines(data []byte, _ bool) (advance int, line []byte, err error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return 0, nil, nil
}

// listing ties a cursor to one reading of this run.
func (r *Run) listing(reading string) string { return cursor.Key(r.Name, r.Child, reading) }
