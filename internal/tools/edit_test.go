package tools

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEditChangesOnlyWhatItWasAskedTo(t *testing.T) {
	f := newFixture(t)
	const mixed = "\uFEFFk=1\r\nm=2\nz=3\r\n"
	for _, c := range []struct {
		before string
		edits  []string
		after  string
	}{
		{mixed, []string{"m=2", "m=9"}, "\uFEFFk=1\r\nm=9\nz=3\r\n"},
		{mixed, []string{"k=1\nm=2", "k=1\nm=9"}, "\uFEFFk=1\r\nm=9\nz=3\r\n"},
		{mixed, []string{"k=1\nm=2\nz=3\n", "a\nb\nc\n"}, "\uFEFFa\r\nb\nc\r\n"},
		{mixed, []string{"\uFEFFk=1\r", "k=2\r"}, "\uFEFFk=2\r\nm=2\nz=3\r\n"},
		{"a\r\nb", []string{"b", "b\nc"}, "a\r\nb\r\nc"},
		{"a\r\nb\r\n", []string{"\nb", "\nx\nb"}, "a\r\nx\r\nb\r\n"},
		{"a\r\nb\r\n", []string{"a\n", ""}, "b\r\n"},
		{"a\r\nb\r\n", []string{"a", "top\na"}, "top\r\na\r\nb\r\n"},
		{"p\nq\n", []string{"q", "p", "p", "q"}, "q\np\n"},
		{"caf\xe9 x", []string{"x", "$1"}, "caf\xe9 $1"},
		{"“a” – b  \nc\u00a0d\n‘e’ \n", []string{"\"a\" - b\nc d", "\"a\" - b\nX"}, "“a” – b  \nX\n‘e’ \n"},
		{"foobar\nfoo\n", []string{"foo ", "x"}, "foobar\nx\n"},
		{"it's\nit’s\n", []string{"it's", "x"}, "x\nit’s\n"},
	} {
		f.put("f", c.before)
		f.says(f.edit("f", c.edits...), "in f")
		f.holds("f", c.after)
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	f := newFixture(t)
	const content = "aaa\nbc\r\nbc\nend\n"
	f.put("f", content)
	f.fails(f.edit("f", "", "x"), "is empty")
	f.fails(f.edit("f", "end", "x", "gone", "y"), "edits[1].oldText was not found")
	f.fails(f.edit("f", "aa", "x"), "more than one place")
	f.fails(f.edit("f", "bc\n", "x"), "more than one place")
	f.fails(f.edit("f", "  ", "x"), "not found")
	f.fails(f.edit("f", "end", "x", "nd\n", "y"), "overlap")
	f.fails(f.edit("f", "end", "end"), "change nothing")
	f.fails(f.edit("f"), "at least one")
	f.fails(f.Edit(t.Context(), object("path", "f", "oldText", "end")), "needs both")
	f.fails(f.edit("absent", "a", "b"), "no such file")
	f.holds("f", content)
}

func TestTheShapesOfEdits(t *testing.T) {
	f := newFixture(t)
	pair := `{"oldText":"a","newText":"b"}`
	for _, rest := range []string{pair[1 : len(pair)-1], `"edits":` + pair, fmt.Sprintf(`"edits":%q`, pair), fmt.Sprintf(`"edits":%q`, "["+pair+"]")} {
		f.put("f", "a")
		f.says(f.Edit(t.Context(), []byte(`{"path":"f",`+rest+`}`)), "in f")
		f.holds("f", "b")
	}
}

func TestEditIsAPlainReplacementInAFileOfOneStyle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.StringMatching(`[abé \n]{0,8}`)
		before, after := "\n"+piece.Draw(t, "before"), piece.Draw(t, "after")
		old, updated := piece.Draw(t, "old")+"#"+piece.Draw(t, "old end"), rapid.StringMatching(`[ab#é \n]{0,8}`).Draw(t, "new")
		style := strings.NewReplacer("\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")).Replace
		got, err := applyEdits(t.Context(), style(before+old+after), []replacement{{old, updated}})
		if want := style(before + updated + after); old != updated && (err != nil || string(got) != want) {
			t.Fatalf("got %q (%v), want %q", got, err, want)
		}
	})
}

// However loosely an edit matched, the result reads as the plain replacement would.
func FuzzEdit(f *testing.F) {
	f.Add("“a”  \r\nb \nc", "\"a\"\nb", "\"a\"\nx\nb")
	f.Add("a \n \nb\n", "\n\nb ", "\nb")
	f.Fuzz(func(t *testing.T, body, old, updated string) {
		got, err := applyEdits(t.Context(), "<"+body+">", []replacement{{validUTF8(old), validUTF8(updated)}})
		if err != nil || strings.Contains(old, byteOrderMark) {
			return
		}
		ink := func(s string) string {
			return strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace(lookalikes.fold(s))
		}
		whole, old, updated := ink("<"+body+">"), ink(validUTF8(old)), ink(validUTF8(updated))
		if validUTF8(body) != body {
			return // joining broken characters can make new ones
		}
		for i := 0; i+len(old) <= len(whole); i++ {
			if strings.HasPrefix(whole[i:], old) && ink(string(got)) == whole[:i]+updated+whole[i+len(old):] {
				return
			}
		}
		t.Errorf("got %q", got)
	})
}
