package runindex

import (
	"os"
	"strings"
	"testing"
	"time"

	"bot/internal/home"
	"bot/internal/inspect"
)

func TestParseMoment(t *testing.T) {
	now := time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)
	for typed, want := range map[string]string{
		"2027-01-02": "2027-01-02T00:00:00Z", "2027-01-02 14:22": "2027-01-02T14:22:00Z",
		"2027-01-02T14:22:08.5+02:00": "2027-01-02T12:22:08.5Z",
		"1h30m":                       "2027-01-15T10:30:00Z", "1.5d": "2027-01-14T00:00:00Z", "2w": "2027-01-01T12:00:00Z",
		"-2h": "", "7": "", "NaNd": "", "1e30d": "", "01/02/2027": "", "2027-02-30": "",
	} {
		got := ""
		if moment, err := ParseMoment(typed, now, false); err == nil {
			got = moment.UTC().Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestALargeRecordIsSummedUpByItsEnds(t *testing.T) {
	const head = `{"ts":"2027-01-02T14:22:08.000Z","seq":1,"event":`
	start := head + `"run_start","record":1,"assembly":"a"}` + "\n"
	filler := strings.Repeat(head+`"novel","text":"`+strings.Repeat("x", 1<<20)+`"}`+"\n", 9)
	end := head + `"run_end","exit":1,"cause":"refused","usage":{"total":7}}`
	soFar := func(n string) string { return head + `"item_start","usage_so_far":{"total":` + n + "}}\n" }
	for name, test := range map[string]struct {
		content string
		state   inspect.State
		tokens  int64
		partial bool
	}{
		"ended": {start + filler + end + "\n", inspect.Ended, 7, false},
		"short": {start + filler + strings.Replace(end, "7}", `7,"partial":true}`, 1) + "\n", inspect.Ended, 7, true},
		"going": {start + filler + soFar("3") + soFar("5") + head + `"novel"}` + "\n" + strings.TrimSpace(soFar("6")), inspect.Incomplete, 5, true},
		"torn":  {start + filler + end, inspect.Incomplete, 0, true},
	} {
		h := home.Home{Dir: t.TempDir()}
		if err := os.MkdirAll(h.RunDir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(h.RunDir(name)+"/record.jsonl", []byte(test.content), 0o600); err != nil {
			t.Fatal(err)
		}
		row := Summarize(h, name)
		if !row.Skimmed || row.State != test.state || row.Assembly != "a" || inspect.Value(row.Tokens) != test.tokens || row.Partial != test.partial {
			t.Errorf("%s: got %+v", name, row)
		}
	}
}
