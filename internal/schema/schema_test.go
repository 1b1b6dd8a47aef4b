package schema

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

func compiled(t testing.TB, compile func([]byte) (*Schema, error), source string) *Schema {
	t.Helper()
	s, err := compile([]byte(source))
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return s
}

// expect wants a pass when want is empty, and otherwise a problem that holds it.
func expect(t *testing.T, s *Schema, output, want string) {
	t.Helper()
	got, err := s.Check(t.Context(), strings.NewReader(output))
	if err != nil || (got == "") != (want == "") || !strings.Contains(got, want) {
		t.Errorf("%.200s\non %.100q gives %q (%v), want %q", s.Source, output, got, err, want)
	}
}

func TestJSONVerdicts(t *testing.T) {
	const byPattern = `{"properties":{"id":true},"patternProperties":{"^(?!x)./?$":{"type":"integer"}},`
	for _, c := range []struct{ schema, output, want string }{
		{`true`, ` 1 `, ""},
		{`false`, `1`, "not allowed"},
		{`{"format":"email"}`, `"no"`, ""},
		{`{"$schema":"` + dialect + `#","format":"date"}`, `"no"`, ""},
		{`{"properties":{"format":{"type":"integer"},"pattern":{"const":{"format":"a"}}}}`, `{"format":1,"pattern":{"format":"a"}}`, ""},
		{`{"properties":{"const":{"pattern":"^(?=a)"}}}`, `{"const":"b"}`, "/const: must match the pattern ^(?=a)"},
		{`{"pattern":"^(?=.*\\d)(?!.*x)\\w+$"}`, `"ab1"`, ""},
		{`{"pattern":"^(?=a)a$"}`, `"a\n"`, "must match"},
		{`{"pattern":"^\\u00e9\\p{L}.$"}`, `"éß🙂"`, ""},
		{`{"pattern":"^a\\_b\\-$"}`, `"a_b-"`, ""},
		{`{"pattern":"\\S"}`, `"\u00a0"`, "must match"},
		{`{"pattern":"^.$"}`, `"\r"`, "must match"},
		{`{"pattern":"^[^]$"}`, `"\n"`, ""},
		{`{"pattern":"^(a+)+$"}`, `"` + strings.Repeat("a", 99) + `!"`, "must match"},
		{byPattern + `"additionalProperties":false}`, `{"id":"s","a/":1}`, ""},
		{byPattern + `"additionalProperties":false}`, `{"a":"s","x":1}`, "- /a: expected integer, but got string\n- /x: not allowed\n"},
		{byPattern + `"additionalProperties":{"type":"null"}}`, `{"":null}`, ""},
		{byPattern + `"unevaluatedProperties":false}`, `{"a":1,"x":1}`, "- /x: not allowed\n"},
		{`{"patternProperties":{"a":{"type":"null"}},"items":{"$ref":"#/patternProperties/a"}}`, `[1]`, "/0: expected null"},
		{`{"$ref":"#/parts/name","parts":{"name":{"pattern":"(?<=a)b"}}}`, `"cb"`, "must match"},
		{`{"items":{"enum":[1,"50%",null]}}`, `[2]`, `/0: must be one of [1,"50%",null]`},
		{`{"$id":"https://example.com/s","$ref":"#/$defs/a b","$defs":{"a b":{"const":{"a":"<"}}}}`, `2`, `must be {"a":"<"}`},
		{`{"anyOf":[{"type":"null"},{"required":["a"]}]}`, `{}`, "fits no alternative: (expected null, but got object) or (missing properties: 'a')"},
		{`{"contains":{"const":1}}`, `[2,3]`, `fit "contains" must be >= 1`},
		{`{"items":{"$ref":"#"},"type":"array"}`, `[[[]],[[1]]]`, "/1/0/0: expected array"},
		{`{"type":"integer","minimum":9007199254740993}`, `9007199254740992`, "must be >="},
		{`{"type":"integer"}`, `1e999999999`, "exponent"},
		{`{"type":"integer"}`, strings.Repeat("9", 1<<20), "digits"},
		{`{}`, strings.Repeat("[", 200) + strings.Repeat("]", 200), "128 levels"},
		{`{}`, strings.Repeat("[", 1<<20), "depth"},
		{`{}`, "{\"a\":1,\n \"\\u0061\":2}", `line 2, column 2: the key "a" appears twice`},
		{`{}`, "{}\nDone!", "line 2, column 1: not valid JSON"},
		{`{}`, `{}]`, "after top-level value"},
		{`{}`, "\uFEFF{}", "byte-order mark"},
		{`{}`, "\"\xff\"", "not UTF-8"},
		{`{}`, "```json\n{}\n```", "code fence"},
		{`{}`, "\n", "empty"},
		{`{"anyOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`, strings.Repeat("[", 60) + strings.Repeat("]", 60), "too many steps"},
	} {
		expect(t, compiled(t, CompileJSON, c.schema), c.output, c.want)
	}
}

func TestBacktrackingEnds(t *testing.T) {
	t.Parallel()
	s := compiled(t, CompileJSON, `{"pattern":"^(?=a)(a|aa)+\\1$"}`)
	expect(t, s, `"`+strings.Repeat("a", 200)+`!"`, "too long to match")
	expect(t, s, `"aa"`, "")
}

func TestRefusedJSONSchemas(t *testing.T) {
	other := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(other, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		`{"$ref":"file://` + other + `"}`:                             "outside the schema",
		`{"$ref":"https://schemas.invalid/a.json"}`:                   "outside the schema",
		`{"$ref":"other.json"}`:                                       `$ref "other.json" points outside`,
		`{"$ref":"#/$defs/gone"}`:                                     "#/$defs/gone not found",
		`{"$schema":"http://json-schema.org/draft-07/schema#"}`:       "another dialect",
		`{"$schema":{}}`:                                              "another dialect",
		`{"items":{"$id":"a","$schema":"urn:other"}}`:                 "another dialect",
		`{"$ref":"#"}`:                                                "cycle",
		`{"$ref":"#/$defs/a","$defs":{"a":{"allOf":[{"$ref":"#"}]}}}`: "cycle",
		`{"type":"strin"}`:                                            "/type: fits no alternative",
		`{"pattern":"("}`:                                             "not an ECMA-262",
		`{"pattern":1}`:                                               "/pattern: expected string",
		`{"enum":[]}`:                                                 "empty",
		`{"maximum":1e999999999}`:                                     "exponent",
		`{"type":1,"type":2}`:                                         "twice",
		"\uFEFF{}":                                                    "byte-order mark",
		`[]`:                                                          "expected object or boolean",
		`{"allOf":[` + strings.Repeat("{},", maxSubschemas) + `{}]}`: "subschemas",
		strings.Repeat(" ", MaxSourceBytes) + "{}":                   "larger than 1 MiB",
	} {
		if _, err := CompileJSON([]byte(source)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "bot:") {
			t.Errorf("%.80s: got %v, want %q", source, err, want)
		}
	}
}

func TestProblemsAreSortedBoundedAndTheSameEveryTime(t *testing.T) {
	s := compiled(t, CompileJSON, `{"items":{"properties":{"a":false,"b":false},"additionalProperties":false}}`)
	output := "[" + strings.Repeat(`{"b":1,"z":1,"a":1,"y":1,"x":1},`, 99) + "{}]"
	var want string
	for i := range 7 {
		want += fmt.Sprintf("- /%d: properties not allowed: 'x', 'y', 'z'\n- /%[1]d/a: not allowed\n- /%[1]d/b: not allowed\n", i)
	}
	want = strings.TrimSuffix(want, "- /6/b: not allowed\n") + "- and 277 more\n"
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() { expect(t, s, output, want) })
	}
	group.Wait()
}

func TestAnUnjudgedOutputIsAnError(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, s := range []*Schema{compiled(t, CompileJSON, `{}`), compiled(t, CompileTemplate, "---\na:\n---\n")} {
		if _, err := s.Check(cancelled, strings.NewReader("{}")); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", s.Ext, err)
		}
		if _, err := s.Check(t.Context(), iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s, unreadable: %v", s.Ext, err)
		}
	}
}

func TestTemplates(t *testing.T) {
	s := compiled(t, CompileTemplate, "---\r\ns: str\r\ni: int\r\nf: float\r\nb: bool\r\nl: list\r\nd: date\r\nany:\r\n---\r\n## Shape\r\n")
	const good = "---\ns: yes\ni: 3\nf: 2\nb: true\nl: []\nd: 2027-01-02\nany:\nextra: 1\n---\nbody"
	expect(t, s, good, "")
	expect(t, s, strings.ReplaceAll(good, "\n", "\r\n"), "")
	expect(t, s, strings.TrimSuffix(good, "\nbody"), "")
	for _, c := range []struct{ from, to, want string }{
		{"s: yes", "s: 1", `line 2: the key "s" must have a string`},
		{"i: 3", "i: 1.5", "a whole number"},
		{"f: 2", "f: two", "a number"},
		{"b: true", "b: yes", "true or false"},
		{"l: []", "l: {}", "a list"},
		{"2027-01-02", "2027-02-30", "YYYY-MM-DD"},
		{"any:\n", "", `needs the key "any"`},
		{"extra", "s", "already on line 2"},
		{"---\ns", "\n---\ns", "first line is blank"},
		{"---\ns", "\uFEFF---\ns", "byte-order mark"},
		{"---\ns", "s", "no frontmatter"},
		{"---\nbody", "body: 1", "never closes"},
		{"extra: 1\n", strings.Repeat("# pad\n", 1<<18), "size limit"},
	} {
		expect(t, s, strings.Replace(good, c.from, c.to, 1), c.want)
	}
	bodyUnread := io.MultiReader(strings.NewReader(good), iotest.ErrReader(io.ErrClosedPipe))
	if problems, err := s.Check(t.Context(), bodyUnread); problems != "" || err != nil {
		t.Errorf("the body was read: %q, %v", problems, err)
	}
	for source, want := range map[string]string{"---\na: string\n---\n": "line 2", "## Shape": "no frontmatter", "---\n---\n\xff": "UTF-8"} {
		if _, err := CompileTemplate([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func FuzzDecodeAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,true,null,"\"\\\u00e9"],"":{}}`, `[,]`, `{"a"`, "0\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, _, err := decode(data)
		if err != nil {
			return
		}
		var want any
		standard := json.NewDecoder(bytes.NewReader(data))
		standard.UseNumber()
		if err := standard.Decode(&want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v (%v)", got, want, err)
		}
	})
}

const listSchema = `{"required":["items"],"properties":{"items":{"items":{"required":["id","input"],
	"properties":{"id":{"pattern":"^[a-z0-9-]+$"},"input":{"type":"object"}},"additionalProperties":false}}}}`

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		compiled(b, CompileJSON, listSchema)
	}
}

func BenchmarkCheck100000Items(b *testing.B) {
	s := compiled(b, CompileJSON, listSchema)
	list := `{"items":[` + strings.Repeat(`{"id":"item-1","input":{"path":"a/b.go"}},`, 99_999) + `{"id":"z","input":{}}]}`
	for b.Loop() {
		if problems, err := s.Check(b.Context(), strings.NewReader(list)); problems != "" || err != nil {
			b.Fatal(problems, err)
		}
	}
}
