package document

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseReadsFilesAsSaved(t *testing.T) {
	for name, c := range map[string]struct{ file, body string }{
		"plain":            {"---\nk: v\n---\nGo\n", "Go\n"},
		"CRLF":             {"--- \r\nk: v\r\n---\r\nGo\r\n", "Go\n"},
		"no final newline": {"---\nk: v\n---", ""},
		"spaced fence":     {"---\nk: v\n--- \t\nGo\n---\n", "Go\n---\n"},
		"comments":         {"---\n# why\nk: v\n---\na<!-- x\ny -->b<!---->c<!-- open", "abc<!-- open"},
		"bad bytes":        {"---\nk: v\n---\na\xff\xfeb", "a\uFFFD\uFFFDb"},
		"alias":            {"---\nj: &a v\nk: *a\n---\n", ""},
	} {
		doc, err := Parse([]byte(c.file))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if k, _ := doc.Front.Get("k"); k.Text != "v" || doc.Body != c.body {
			t.Errorf("%s: k = %q, body %q", name, k.Text, doc.Body)
		}
	}
	for _, empty := range []string{"---\n---\n", "---\n{}\n---\n", "---\n\n# nothing\n---\n"} {
		if doc, err := Parse([]byte(empty)); err != nil || len(doc.Front) != 0 {
			t.Errorf("%q: %v, %v", empty, doc, err)
		}
	}
}

func aliasBomb() string {
	bomb := []byte("a0: &a0 [x, x]\n")
	for i := 1; i < 40; i++ {
		bomb = fmt.Appendf(bomb, "a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	return string(bomb)
}

func TestParseNamesTheCause(t *testing.T) {
	fenced := func(yaml string) string { return "---\n" + yaml + "\n---\n" }
	for _, c := range []struct{ file, want string }{
		{"", "no frontmatter"},
		{"\xef\xbb\xbf---\n---\n", "byte-order mark"},
		{"\xff\xfe-\x00-\x00-\x00", "UTF-16"},
		{"-\x00-\x00-\x00\n\x00", "UTF-16"},
		{"\n---\n---\n", "first line is blank"},
		{" ---\n---\n", "white space"},
		{"---\rk: v\r---\r", "carriage return"},
		{"---\nk: v\n", "never closes"},
		{fenced("a: 1\nk: caf\xe9"), "Line 3: This line is not UTF-8"},
		{fenced("k: 1\nj: 2\nk: 3"), `Line 4: The key "k" is already on line 2`},
		{fenced("m: {k: 1, k: 2}"), "already on line 2"},
		{fenced("description: Use when: tests fail"), `Line 2: YAML reads punctuation in this value as syntax. Quote it: description: "Use when: tests fail"`},
		{fenced("a: 1\nb: 2\nc: `x` is it"), "Line 4: YAML reads punctuation"},
		{fenced("a:\n\tb: 1"), "Line 3: YAML cannot be indented with a tab"},
		{fenced("a:\n\u00a0\u00a0b: 2"), "Line 3: This line has a no-break space"},
		{fenced("a:\u00a01\nb: 2"), "Line 2: This line has a no-break space"},
		{fenced("```yaml\na: 1\n```"), "Line 2: This is a Markdown code fence"},
		{fenced("timeout:5"), "space after the colon"},
		{fenced("- a"), "not a mapping"},
		{fenced("a: 1\n...\nb: 2"), "does not parse"},
		{fenced("a: 1\n--- {b: 2}"), "second YAML document"},
		{fenced("a: {{name}}"), "Quote text"},
		{fenced("a: &a [*a]"), "levels deep"},
		{fenced("a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100)), "levels deep"},
		{fenced("a: " + strings.Repeat("[", 100_000)), "exceeded max depth"},
		{fenced(aliasBomb()), "aliases are expanded"},
		{fenced("a: &a " + strings.Repeat("x", 1<<19) + "\nb: [*a, *a]"), "aliases are expanded"},
		{fenced("a: " + strings.Repeat("x", MaxYAMLBytes)), "limit of 1 MiB"},
	} {
		if _, err := Parse([]byte(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.file, err, c.want)
		}
	}
}

func TestScalarsFollowYAML12(t *testing.T) {
	for kind, spellings := range map[Kind][]string{
		Null:   {"", "~", "null"},
		Bool:   {"true", "False"},
		Int:    {"10", "+10", "010", "0xa", "0o12"},
		Float:  {"1.5", ".5", "1e3", "-.inf", ".nan"},
		String: {"yes", "off", "2027-01-02", "1_000", "0b1", "1:30", `"10"`, "'true'", "!!str 5", "1.2.3", ".", "e3", "|\n  5"},
	} {
		for _, spelling := range spellings {
			fields, err := ParseYAML([]byte("k: " + spelling))
			if err != nil || fields[0].Value.Kind != kind {
				t.Fatalf("%q: %v, %v, want kind %d", spelling, fields, err, kind)
			}
			if n, ok := fields[0].Value.Int(); kind == Int && (!ok || n != 10) {
				t.Errorf("%q = %d", spelling, n)
			}
		}
	}
	for spelling, whole := range map[string]bool{"2.0": true, "1.5": false, "1e999": false, "99999999999999999999": false} {
		if _, ok := (Value{Kind: plainKind(spelling), Text: spelling}).Int(); ok != whole {
			t.Errorf("%s: whole = %v", spelling, ok)
		}
	}
}

func TestParseOptional(t *testing.T) {
	for file, body := range map[string]string{
		"a\r\n<!-- b -->c":        "a\r\nc",
		"\n---\nA rule.\n---\n":   "\n---\nA rule.\n---\n",
		"---\nk: v\n---\r\na\r\n": "a\n",
	} {
		if doc, err := ParseOptional([]byte(file)); err != nil || doc.Body != body {
			t.Errorf("%q: %v, %v", file, doc, err)
		}
	}
	for _, file := range []string{"\xef\xbb\xbfDo it.", "\n---\ntimeout: 5\n---\nDo it.", "---\rtimeout: 5\r---\rDo it."} {
		if _, err := ParseOptional([]byte(file)); err == nil {
			t.Errorf("%q was accepted", file)
		}
	}
}

func TestTextKeepsIndentation(t *testing.T) {
	if got := (&Document{Body: "\n \n    code\n\n"}).Text(); got != "    code" {
		t.Errorf("got %q", got)
	}
}

func TestChecklist(t *testing.T) {
	for body, want := range map[string][]string{
		"- no\n## Checklist\n- a\n* b\n+ c\n1. d\n2) e\n### Next\n- no":      {"a", "b", "c", "d", "e"},
		"# Checklist #\nIntro.\n- a\n  wraps\nlazily\n  - nested\n\n- b":     {"a wraps lazily", "b"},
		"##\u00a0Checklist\n-\u00a0a\n- b":                                   {"a", "b"},
		"Checklist\n===\n- a\n\nNext\n---\n- no":                             {"a"},
		"## Checklist\n```\n# no\n- no\n```\n- a\n  ~~~\n  - no\n  ~~~\n- b": {"a", "b"},
		"## Checklist\n  - a\n  - b\n    - no\n\t- no":                       {"a", "b"},
		"## Checklist\n- a\n---\n* * *\n**bold**\n-no\n\n    - code\n-\n- b": {"a", "b"},
		"## Checklist\n1. a\n   - no\n2. b":                                  {"a", "b"},
		"````\n```\n## Checklist\n- no\n````":                                nil,
		"## Checklists\n- no\n##Checklist\n- no\n## checklist\n- no":         nil,
	} {
		if got := Checklist(body); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}

func TestAlternatives(t *testing.T) {
	got := Alternatives("Pick `one`.\n- `ship`: go\n  - `nested`\n- say `late`\n1. ``hold``\n- `open\n```\n- `code`\n```")
	if want := []string{"ship", "hold"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\na: &x [1, {b: 'c'}]\nd: *x\n---\nGo <!-- c --> on\n")
	f.Add("---\nk: a: b\n\t- ? x\n---\n\xff")
	f.Fuzz(func(t *testing.T, file string) {
		_, _ = ParseOptional([]byte(file))
		doc, err := Parse([]byte(file))
		if err == nil && (!utf8.ValidString(doc.Body) || !strings.Contains(doc.Body, doc.Text())) {
			t.Fatalf("body %q, text %q", doc.Body, doc.Text())
		}
		if strings.Contains(file, "\r") || len(file) > MaxYAMLBytes/2 {
			return
		}
		windows, windowsErr := Parse([]byte(strings.ReplaceAll(file, "\n", "\r\n")))
		if fmt.Sprint(doc) != fmt.Sprint(windows) {
			t.Fatalf("LF: %v, %v; CRLF: %v, %v", doc, err, windows, windowsErr)
		}
	})
}

func FuzzLists(f *testing.F) {
	f.Add("## Checklist\n- `a` b\n  c\n```\n1. d\n```\nE\n===\n")
	f.Fuzz(func(t *testing.T, body string) {
		found := slices.Concat(Checklist(body), Alternatives(body))
		if slices.ContainsFunc(found, func(s string) bool { return strings.Contains(s, "\n") || len(s) > len(body) }) {
			t.Fatalf("got %q", found)
		}
	})
}
