package record

import (
	"bytes"
	"errors"
	"io"
)

// tailBytes holds any run_end of ours: a reason is bounded, even when escaped.
const tailBytes = 32 << 10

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
	tail := make([]byte, min(size, tailBytes))
	if _, err := source.ReadAt(tail, size-int64(len(tail))); err != nil {
		return nil
	}
	tail = tail[:max(bytes.LastIndexByte(tail, '\n'), 0)]
	event, _ := Decode(tail[bytes.LastIndexByte(tail, '\n')+1:]) // a bad line is no ending
	if end, ok := event.(*RunEnd); ok && paired(end.Exit, end.Cause) == nil {
		return end
	}
	return nil
}
