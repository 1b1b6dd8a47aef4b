package record

import (
	"bytes"
	"errors"
	"io"
)

// SoFarEvery is the most events from one Header.SoFar to the next.
const SoFarEvery = 100

const (
	endingBytes = 32 << 10 // holds any run_end of ours: a reason is bounded, even when escaped
	soFarBytes  = SoFarEvery * 16 << 10
)

// FoldFirst folds in a record's first line alone, if it has one.
func (f *Fold) FoldFirst(r *Reader) error {
	line, err := r.Next()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	return f.Add(line.Event)
}

// Ending returns the run_end on the last whole line of a record of the given
// size, or nil. It says nothing of the lines before.
func Ending(source io.ReaderAt, size int64) *RunEnd {
	tail := lastLines(source, size, endingBytes)
	if end, ok := eventAt(tail, len(tail)).(*RunEnd); ok && paired(end.Exit, end.Cause) == nil {
		return end
	}
	return nil
}

// SoFar returns the last running total near the end of a record of the given
// size, or nil.
func SoFar(source io.ReaderAt, size int64) *Usage {
	tail := lastLines(source, size, soFarBytes)
	if at := bytes.LastIndex(tail, []byte(`"usage_so_far":`)); at >= 0 {
		if event := eventAt(tail, at); event != nil {
			return event.Head().SoFar
		}
	}
	return nil
}

// lastLines reads up to most bytes, ending before the record's last newline.
func lastLines(source io.ReaderAt, size, most int64) []byte {
	tail := make([]byte, min(size, most))
	if _, err := source.ReadAt(tail, size-int64(len(tail))); err != nil {
		return nil
	}
	return tail[:max(bytes.LastIndexByte(tail, '\n'), 0)]
}

// eventAt decodes the line that holds an offset, or gives nil if it is bad.
func eventAt(lines []byte, offset int) Event {
	line, _, _ := bytes.Cut(lines[bytes.LastIndexByte(lines[:offset], '\n')+1:], []byte("\n"))
	event, _ := Decode(line)
	return event
}
