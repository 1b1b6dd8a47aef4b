package progress

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Mode is the value of --progress. Its zero value is Auto.
type Mode uint8

// The modes.
const (
	Auto  Mode = iota // redraw on a terminal, and say nothing elsewhere
	Plain             // a line now and then, wherever they go
	Off
	Unkept // Auto for a run that is deleted as it ends, whose summary offers no command
)

// Modes spells the modes that can be typed, in order.
func Modes() []string { return []string{"auto", "plain", "off"} }

func (m *Mode) Type() string   { return "mode" }
func (m *Mode) String() string { return append(Modes(), "auto")[*m] }

func (m *Mode) Set(typed string) error {
	i := slices.Index(Modes(), typed)
	if i < 0 {
		return errors.New("give auto, plain or off")
	}
	*m = Mode(i)
	return nil
}

// style turns a run's state into what should be written next.
type style interface {
	update(t *Tally, news []milestone, now time.Time) string
	finish(t *Tally, news []milestone) string
}

// Shows reports whether the mode writes anything to out.
func (m Mode) Shows(out *os.File) bool { return m.styleFor(out) != nil }

// styleFor is nil if nothing should be shown on out.
func (m Mode) styleFor(out *os.File) style {
	switch {
	case m == Off, m != Plain && !term.IsTerminal(descriptor(out)):
		return nil
	case m == Plain, os.Getenv("TERM") == "dumb":
		return new(plain)
	}
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	return &terminal{
		glyphs: glyphsFor(strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")),
		colour: os.Getenv("NO_COLOR") == "",
		window: func() window { return windowOf(descriptor(out)) },
	}
}

func descriptor(file *os.File) int { return int(file.Fd()) }

func windowOf(fd int) window {
	columns, rows, _ := term.GetSize(fd)
	// It fails for a terminal that is not our own, which no shell of ours shares.
	group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return window{columns: cmp.Or(max(columns, 0), 80), rows: cmp.Or(max(rows, 0), 24), foreground: err != nil || group == unix.Getpgrp()}
}
