package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"bot/internal/secrets"
)

func TestParseBash(t *testing.T) {
	for arguments, want := range map[string]BashCall{
		`{"command":"ls"}`:                 {"ls", 0},
		`{"command":"ls","timeout":null}`:  {"ls", 0},
		`{"command":"ls","timeout":"1.5"}`: {"ls", 1500 * time.Millisecond},
		`{"command":"ls","timeout":1e99}`:  {"ls", (1<<31 - 1) * time.Second},
		`{"command":"ls","timeout":-1}`:    {},
		`{"command":"ls","timeout":"NaN"}`: {},
		`{"command":"a\u0000"}`:            {},
		`{"command":["ls"]}`:               {},
		`{}`:                               {},
	} {
		if got, err := ParseBash([]byte(arguments)); got != want || (err != nil) != (want == BashCall{}) {
			t.Errorf("%s: got %v, %v", arguments, got, err)
		}
	}
}

func (f fixture) run(printed string, chunk int, end BashEnd) Result {
	output := f.NewBashOutput()
	for piece := range slices.Chunk([]byte(printed), chunk) {
		_, _ = output.Write(piece)
	}
	return output.Result(end)
}

func TestShortOutput(t *testing.T) {
	f := newFixture(t)
	f.says(f.run("", 1, BashEnd{}), "(no output)")
	f.says(f.run("\n", 1, BashEnd{}), "(no output)")
	f.says(f.run("a\x00b\xff\x1b[2J🙂", 1, BashEnd{}), "a\x00b\uFFFD\x1b[2J🙂")
	f.says(f.run("k="+canary+"\n", 1, BashEnd{}), "k="+secrets.Marker+"\n")
	f.fails(f.run("100%\n", 9, BashEnd{Code: 3}), "100%\n\nCommand exited with code 3")
	f.fails(f.run("", 9, BashEnd{Signal: syscall.SIGKILL}), "killed by signal 9 SIGKILL")
	f.fails(f.run("", 9, BashEnd{Signal: syscall.SIGTERM, TimedOut: 2 * time.Second}), "timed out after 2 seconds")
	if _, err := os.Stat(f.SpillDir); err == nil {
		t.Error("a short output was spilled")
	}
}

func TestLongOutputKeepsTheTailAndAMaskedCopy(t *testing.T) {
	var numbers strings.Builder
	for i := range 2500 {
		fmt.Fprintln(&numbers, i+1)
	}
	wide := strings.Repeat("x", 1023) + "\n"
	for _, c := range []struct{ printed, start, note string }{
		{numbers.String(), "501\n", "2500\n\n[Output cut. Showing lines 501-2500 of 2500."},
		{strings.Repeat(wide, 300), wide, "Showing lines 251-300 of 300."},
		{strings.Repeat("🙂", 75_000) + "\nEND\n", "🙂", "🙂\nEND\n\n[Output cut. Showing the last 50 KiB of 293 KiB."},
		{strings.Repeat(canary+" ", 9000), "", secrets.Marker + " \n\n[Output cut."},
	} {
		for _, chunk := range []int{7, 32 << 10, 1 << 20} {
			f := newFixture(t)
			got := f.says(f.run(c.printed, chunk, BashEnd{}), ".log]")
			_, path, _ := strings.Cut(strings.TrimSuffix(got, "]"), "Full output: ")
			spilled, err := os.ReadFile(path)
			if !strings.HasPrefix(got, c.start) || !strings.Contains(got, c.note) || err != nil || string(spilled) != f.Masker.Mask(c.printed) {
				t.Errorf("in chunks of %d: %.20q ... %q, with a copy of %d bytes (%v)", chunk, got, got[len(got)-200:], len(spilled), err)
			}
		}
	}
}

func TestEndlessOutputIsBounded(t *testing.T) {
	f := newFixture(t)
	output, chunk := f.NewBashOutput(), make([]byte, 32<<10)
	if allocations := testing.AllocsPerRun(2*maxSpillBytes/len(chunk), func() { _, _ = output.Write(chunk) }); allocations > 0 {
		t.Errorf("%v allocations a write", allocations)
	}
	if got := f.says(output.Result(BashEnd{}), ".log]"); !strings.Contains(got, "The first 64 MiB of 128 MiB: ") {
		t.Errorf("got %q", got[maxBytes:])
	}
	copies, _ := filepath.Glob(f.SpillDir + "/*")
	if info, err := os.Stat(copies[0]); err != nil || info.Size() != maxSpillBytes {
		t.Errorf("the copy: %v, %v", info, err)
	}
	f.SpillDir = copies[0] + "/impossible"
	f.says(f.run(strings.Repeat("x\n", maxBytes), 999, BashEnd{}), "No fuller copy could be kept.]")
}
