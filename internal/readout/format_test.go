package readout

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bot/internal/text"
)

func TestACellIsInertAndBounded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := clip(strings.Repeat(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")), rapid.IntRange(1, 200).Draw(t, "times")), maxCell)
		if len(cell) > maxCell || !utf8.ValidString(cell) || text.Inert(cell) != cell {
			t.Fatalf("got %q", cell)
		}
	})
}

func TestFigures(t *testing.T) {
	got := strings.Join([]string{
		Number(999), Number(1234567), Number(-123456),
		Duration(0), Duration(30 * time.Second), duration(new(int64(999))), duration(new(int64(59_999))), duration(new(int64(61_000))), duration(new(int64(7_380_000))),
		Cost(new(0.0)), Cost(new(0.00002)), Cost(new(0.0021)), Cost(new(12.5)),
	}, " ")
	if want := "999 1,234,567 -123,456 0s 30s 999ms 59.9s 1m01s 2h03m $0.00 <$0.0001 $0.0021 $12.50"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
