package budget

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"bot/internal/files"
)

// Daybook is what a home's runs have cost, in a file for each UTC day with an
// amount on each line. Every run appends, so no lock is needed.
type Daybook struct {
	Dir string

	day    string
	offset int64 // of the first line not yet counted
	total  float64
}

func (d *Daybook) path(now time.Time) string { return d.Dir + "/" + now.UTC().Format(time.DateOnly) }

// Add enters a cost.
func (d *Daybook) Add(now time.Time, usd float64) error {
	// The newline in front parts it from a line that a full disk cut short.
	line := fmt.Appendf(nil, "\n%.10f\n", usd)
	_, err := files.Append(d.path(now), line)
	if errors.Is(err, fs.ErrNotExist) {
		if err = files.Mkdir(d.Dir); err == nil {
			_, err = files.Append(d.path(now), line)
		}
	}
	return err
}

// Today is the day's total. Only what is new since the last call is read.
func (d *Daybook) Today(now time.Time) (float64, error) {
	if path := d.path(now); path != d.day {
		d.day, d.offset, d.total = path, 0, 0
	}
	file, err := os.Open(d.day)
	if errors.Is(err, fs.ErrNotExist) {
		return d.total, nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	lines := bufio.NewReader(io.NewSectionReader(file, d.offset, 1<<62))
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return d.total, nil
		}
		if err != nil {
			return 0, err
		}
		d.offset += int64(len(line))
		if usd, err := strconv.ParseFloat(strings.TrimSpace(line), 64); err == nil && usd > 0 {
			d.total += usd
		}
	}
}
