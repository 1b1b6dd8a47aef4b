// Package text makes other people's text safe and short enough to show.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Inert returns s as one line that cannot repaint a terminal or reorder what
// surrounds it. Such characters, and bytes that are not UTF-8, are spelled as
// Go escapes; everything else is kept.
func Inert(s string) string {
	var out strings.Builder
	kept := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if isActive(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(s[i : i+size])
			out.WriteString(s[kept:i])
			out.WriteString(quoted[1 : len(quoted)-1])
			kept = i + size
		}
		i += size
	}
	if kept == 0 {
		return s
	}
	out.WriteString(s[kept:])
	return out.String()
}

// InertJSON is Inert for one line of JSON, whose value it keeps. JSON itself
// leaves DEL, the C1 controls and the bidirectional marks unescaped.
func InertJSON(line []byte) []byte {
	var out []byte
	kept := 0
	for i, b := range line {
		if b < '\x7f' && b != '\r' {
			continue
		}
		switch r, size := utf8.DecodeRune(line[i:]); {
		case r == '\r': // white space between two tokens
			out, kept = append(out, line[kept:i]...), i+size
		case isActive(r):
			out, kept = fmt.Appendf(append(out, line[kept:i]...), `\u%04x`, r), i+size
		}
	}
	if kept == 0 {
		return line
	}
	return append(out, line[kept:]...)
}

func isActive(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Prefix returns the longest start of s that fits limit bytes and splits no
// character.
func Prefix(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit, 0)
	for back := 1; back < utf8.UTFMax && end > 0 && !utf8.RuneStart(s[end]); back++ {
		end--
	}
	return s[:end]
}

// Clip is Prefix, with "..." after it if anything was left out.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return Prefix(s, limit) + "..."
}

// Suffix returns the longest end of s that fits limit bytes and splits no
// character.
func Suffix(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	start := len(s) - max(limit, 0)
	for ahead := 1; ahead < utf8.UTFMax && start < len(s) && !utf8.RuneStart(s[start]); ahead++ {
		start++
	}
	return s[start:]
}

// Excerpt returns s whole if it fits limit bytes. Otherwise it returns the head
// and tail of s around a count of what it left out, all within limit. A limit
// too small for the count gives a plain prefix.
func Excerpt(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	room := limit - len(omission(len(s)))
	if room < 0 {
		return Prefix(s, limit)
	}
	head := Prefix(s, (room+1)/2)
	tail := Suffix(s, room-len(head))
	return head + omission(len(s)-len(head)-len(tail)) + tail
}

func omission(bytes int) string {
	return "\n[... " + strconv.Itoa(bytes) + " bytes omitted ...]\n"
}

// Size spells a byte count for a reader: "512 B", "1.5 KiB", "64 MiB".
func Size(n int64) string {
	const units = "KMGTPE"
	if n < 1024 {
		return strconv.FormatInt(n, 10) + " B"
	}
	value, unit := float64(n)/1024, 0
	for ; value >= 1023.95; unit++ { // from here it would round to "1024"
		value /= 1024
	}
	return fmt.Sprintf("%s %ciB", strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0"), units[unit])
}
