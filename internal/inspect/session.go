package inspect

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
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
		return nil, nil, failure.NotFound("session-missing", "the stage %s was carried over; its session is in the run %s", name, stage.Carried.From)
	case stage.Attempts[0].Start.Session == "":
		return nil, nil, failure.NotFound("session-missing", "the stage %s runs a program and has no session; `bot run check RUN run` shows what it printed", name)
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
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, record.MaxLine+1)
	lines.Split(wholeLines)
	for number, size := 1, 0; lines.Scan(); number++ {
		line := lines.Bytes()
		switch {
		case number <= page.Skipped:
			continue
		case len(page.Messages) == limit || size > maxPageBytes:
			page.Next = cursor.Encode(listing, number-1)
			return page, nil
		case !bytes.HasPrefix(line, []byte("{")) || !utf8.Valid(line) || !json.Valid(line):
			return nil, failure.Integrity("record-invalid", "line %d of %s is not a message; --raw shows it as stored", number, file.Name())
		}
		page.Messages, size = append(page.Messages, bytes.Clone(line)), size+len(line)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, failure.Integrity("record-invalid", "%s has a line over %s; --raw shows it as stored", file.Name(), text.Size(record.MaxLine))
	}
	return page, lines.Err()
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
