package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestInert(t *testing.T) {
	for in, want := range map[string]string{
		"plain é 🙂 \\n \uFFFD":  "plain é 🙂 \\n \uFFFD",
		"a\nb\r\tc":             `a\nb\r\tc`,
		"\x1b[2J\x00\x7f\u009b": `\x1b[2J\x00\x7f\u009b`,
		"a\u202Eb\u2066\u2028":  `a\u202eb\u2066\u2028`,
		"bad\xff\xc3":           `bad\xff\xc3`,
	} {
		if got := Inert(in); got != want {
			t.Errorf("Inert(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestCutsFitAndSplitNoCharacter(t *testing.T) {
	marker := regexp.MustCompile(`(?s)^(.*)\n\[\.\.\. (\d+) bytes omitted \.\.\.\]\n(.*)$`)
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOfN(rapid.RuneFrom([]rune("a\né€🙂")), 20, 200, -1).Draw(t, "s")
		limit := rapid.IntRange(0, 300).Draw(t, "limit")
		prefix, suffix, excerpt := Prefix(s, limit), Suffix(s, limit), Excerpt(s, limit)
		for _, cut := range []string{prefix, suffix, excerpt} {
			if len(cut) > limit || !utf8.ValidString(cut) || len(s) <= limit && cut != s {
				t.Fatalf("cut to %q", cut)
			}
		}
		if !strings.HasPrefix(s, prefix) || !strings.HasSuffix(s, suffix) || min(len(prefix), len(suffix)) < min(len(s), limit-3) {
			t.Fatalf("prefix %q, suffix %q", prefix, suffix)
		}
		if len(s) > limit && limit > 40 {
			parts := marker.FindStringSubmatch(excerpt)
			omitted, _ := strconv.Atoi(parts[2])
			if !strings.HasPrefix(s, parts[1]) || !strings.HasSuffix(s, parts[3]) || len(parts[1])+omitted+len(parts[3]) != len(s) {
				t.Fatalf("excerpt %q does not add up", excerpt)
			}
		}
	})
}

func ExampleSize() {
	fmt.Println(Size(0), Size(1023), Size(1536), Size(1<<20-1), Size(64<<20), Size(1<<63-1))
	// Output: 0 B 1023 B 1.5 KiB 1 MiB 64 MiB 8 EiB
}

func TestSuggest(t *testing.T) {
	known := []string{"timeout", "retries", "in", "x", "max-items", "min-items", "STAGE.md"}
	for word, want := range map[string]string{
		"timout": "timeout", "retires": "retries", "max_items": "max-items", "stage.md": "STAGE.md",
		"ni": "in", "y": "", "colour": "", "": "", strings.Repeat("a", 1<<20): "",
	} {
		if got := Suggest(word, known); got != want {
			t.Errorf("Suggest(%.20q) = %q, want %q", word, got, want)
		}
	}
}
