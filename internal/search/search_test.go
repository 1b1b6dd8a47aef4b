package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bot/internal/home"
)

// Lines of every length put matches on both sides of the buffer's edges.
func TestPagesTogetherAreEveryMatchingLineOnce(t *testing.T) {
	random, h := rand.New(rand.NewPCG(1, 2)), home.Home{Dir: t.TempDir()}
	var want []string
	for _, run := range []string{"2027-b", "2027-a"} {
		for _, file := range []string{
			"record.jsonl", "stages/s/1/session.jsonl",
			"stages/s/1/1/subflows/9/record.jsonl", "stages/s/1/1/subflows/10/record.jsonl", "stages/t/1/session.jsonl",
		} {
			lines := make([]string, 30)
			for i := range lines {
				lines[i] = strings.Repeat("n", random.IntN(1<<random.IntN(20)))
				if random.IntN(3) == 0 {
					lines[i] += "needle needle"
					want = append(want, fmt.Sprint(run, file, i+1))
				}
			}
			path := filepath.Join(h.RunDir(run), file)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, limit := range []int{1, 7, 200} {
		var got []string
		for after, more := "", true; more; more = after != "" {
			page, err := Find(h, "needle", limit, after)
			if err != nil || len(page.Skipped) > 0 {
				t.Fatal(err, page.Skipped)
			}
			for _, match := range page.Matches {
				got = append(got, fmt.Sprint(match.Run, match.File, match.Line))
			}
			after = page.Next
		}
		if !slices.Equal(got, want) {
			t.Errorf("pages of %d:\n got %v\nwant %v", limit, got, want)
		}
	}
}
