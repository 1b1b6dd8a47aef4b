package tools

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"bot/internal/secrets"
)

func TestExpand(t *testing.T) {
	w := Workspace{Dir: "/w", Slots: []Slot{{"TMP", "/t"}, {"OUTPUT", "/o/$TMP.txt"}}}
	for typed, want := range map[string]string{
		"a/b": "/w/a/b", "/abs": "/abs", "@a": "/w/a", "@$TMP/x": "/t/x", "${TMP}x": "/tx", "$PWD/x": "/w/x",
		"$OUTPUT": "/o/$TMP.txt", "routes/$id.tsx": "/w/routes/$id.tsx", "$id": "/w/$id", "a$": "/w/a$", "${TMP": "/w/${TMP", "./~": "/w/./~",
		"": "", "@": "", "~/x": "", "@~": "", "$HOME/x": "", "$TMPX": "", "a\x00": "",
	} {
		if got, err := w.Expand(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("Expand(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestRead(t *testing.T) {
	f := newFixture(t)
	f.put("f", "\uFEFFone\r\ntwo\nthree")
	if got := f.says(f.read("f"), ""); got != "one\r\ntwo\nthree" {
		t.Errorf("got %q", got)
	}
	f.says(f.read("f", "offset", "2", "limit", 1), "two\n\n[Showing lines 2-2 of 3. Use offset=3 to continue.]")
	f.says(f.read("f", "offset", 3, "limit", nil), "three")
	f.fails(f.read("f", "offset", 4), "past the end")
	f.fails(f.read("f", "offset", 1.5), "offset must be a whole number")
	f.fails(f.read("$TMP/gone"), "Cannot read $TMP/gone: no such file")
	f.fails(f.read("."), "directory")
	for content, end := range map[string]string{
		"":                                       "(empty file)",
		"\n":                                     "(only white space)",
		"caf\xe9\x00":                            "caf\uFFFD\x00\n\n[Bytes that are not UTF-8 are shown as \uFFFD.]",
		"key=" + canary:                          "key=" + secrets.Marker,
		strings.Repeat("x\n", maxLines):          "x\n",
		strings.Repeat("x\n", 2001):              "x\n\n[Showing lines 1-2000 of 2001. Use offset=2001 to continue.]",
		"a" + strings.Repeat("🙂", maxBytes):      "🙂\n\n[Line 1 of 1 is cut at 50 KiB; use bash for the rest of it.]",
		strings.Repeat("x", maxBytes-8) + canary: "of it.]",
	} {
		f.put("f", content)
		f.says(f.read("f"), end)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	f.fails(f.Read(cancelled, object("path", "f")), "canceled")
}

func TestPagesAddUpToTheFile(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		var lines strings.Builder
		for i, width := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 9000, 25_000}), 1, 12).Draw(t, "widths") {
			fmt.Fprintln(&lines, i, strings.Repeat("é", width))
		}
		content := lines.String()
		f.put("f", content)
		limit, got := rapid.IntRange(0, 4).Draw(t, "limit"), ""
		for more := true; more; {
			var page string
			page, _, more = strings.Cut(f.says(f.read("f", "offset", strings.Count(got, "\n")+1, "limit", limit), ""), "\n[Showing")
			got += page
		}
		if got != content {
			t.Fatalf("read %d bytes of %d", len(got), len(content))
		}
	})
}

func TestTheLineAfterAHugeOneIsReachableAndEditable(t *testing.T) {
	f := newFixture(t)
	huge := strings.Repeat("x", 20<<20)
	f.put("f", huge+"\nend\n")
	f.says(f.read("f"), "Use offset=2 to continue.]")
	f.says(f.read("f", "offset", 2), "end\n")
	f.says(f.edit("f", "end", "END"), "in f")
	f.holds("f", huge+"\nEND\n")
	f.must(os.Truncate(f.path("f"), 1<<40))
	f.says(f.read("f"), "[Line 1 of at least 3 is cut at 50 KiB; use bash for the rest of it. Use offset=2 to continue.]")
	f.fails(f.edit("f", "END", "end"), "larger than 64 MiB")
}

func TestPipesAndDevicesNeverBlock(t *testing.T) {
	f := newFixture(t)
	f.must(syscall.Mkfifo(f.path("pipe"), 0o600))
	for _, path := range []string{"pipe", "/dev/zero", "/dev/stdout"} {
		f.fails(f.read(path), "not a regular file")
		f.fails(f.write(path, "x"), "not a regular file")
		f.fails(f.edit(path, "x", "y"), "not a regular file")
	}
}

func TestReadImage(t *testing.T) {
	f := newFixture(t)
	encode := func(width int) string {
		var file bytes.Buffer
		f.must(png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1))))
		return file.String()
	}
	f.put("picture", encode(2))
	f.says(f.read("picture"), "examine it with bash.")
	f.Images = true
	if got := f.read("picture").Content; len(got) != 2 || got[1].MimeType != "image/png" || string(got[1].Data) != encode(2) {
		t.Errorf("got %+v", got)
	}
	for content, want := range map[string]string{
		encode(8001): "8000 pixels", encode(2)[:12]: "damaged", encode(2) + strings.Repeat(" ", maxImageBytes): "larger than",
	} {
		f.put("picture", content)
		f.fails(f.read("picture"), want)
	}
}

func BenchmarkReadSmallFile(b *testing.B) {
	f := newFixture(b)
	f.put("f", strings.Repeat("a line of an ordinary file\n", 40))
	arguments := object("path", "$PWD/f")
	b.ReportAllocs()
	for b.Loop() {
		if f.Read(b.Context(), arguments).IsError {
			b.Fatal("failed")
		}
	}
}
