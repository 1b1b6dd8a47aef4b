package manifest

import (
	"strings"
	"testing"
)

var rules = Rules{Key: "jobs", Min: 1, Max: 3}

func TestItemsComeInIDOrderAsCompactJSON(t *testing.T) {
	items, err := Parse([]byte(`{"jobs": [{"id": "b", "input": {"n": 1.50, "s": "<é>"}}, {"input": {}, "id": "10"}, {"id": "9", "input": {}}]}`), rules)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, item := range items {
		got = append(got, string(item.Request))
	}
	if want := `{"input":{},"id":"10"} {"id":"9","input":{}} {"id":"b","input":{"n":1.50,"s":"<é>"}}`; strings.Join(got, " ") != want {
		t.Errorf("got %s", got)
	}
}

func TestBadListsNameTheirFault(t *testing.T) {
	const ok = `{"id":"a","input":{}}`
	for list, want := range map[string]string{
		`[]`:              `array named "jobs"`,
		`{"jobs":null}`:   `array named "jobs"`,
		`{"Jobs":[]}`:     `array named "jobs"`,
		`{"jobs":[]}`:     "needs at least 1",
		`{"jobs":[null]}`: "jobs[0] must be an object",
		`{"jobs":[` + ok + `,{"id":"b","input":{},"x":1}]}`:               "jobs[1] must be an object with exactly",
		`{"jobs":[{"id":"A","input":{}}]}`:                                `jobs[0] has the id "A"`,
		`{"jobs":[{"id":"a/b","input":{}}]}`:                              `has the id "a/b"`,
		`{"jobs":[{"id":"_failed","input":{}}]}`:                          `has the id "_failed"`,
		`{"jobs":[{"id":7,"input":{}}]}`:                                  "has the id 7",
		`{"jobs":[{"id":"` + strings.Repeat("a", 129) + `","input":{}}]}`: "1 to 128",
		`{"jobs":[{"id":"a","input":[]}]}`:                                `(a) must have an object as its "input"`,
		`{"jobs":[` + ok + `,` + ok + `]}`:                                `two entries with the id "a"`,
		`{"jobs":[` + strings.Repeat(ok+",", 3) + ok + `]}`:               "more than 3 entries",
	} {
		if _, err := Parse([]byte(list), rules); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", list, err, want)
		}
	}
}
