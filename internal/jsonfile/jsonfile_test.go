package jsonfile_test

import (
	"testing"

	"bot/internal/jsonfile"
)

func TestAnErrorNamesTheMendAndQuotesNothing(t *testing.T) {
	type Limits struct {
		Most int `json:"most"`
	}
	for written, want := range map[string]string{
		"```json\n{}\n```":          "it is not valid JSON at line 1, column 1: remove the Markdown code fence",
		"{\n// a note\n}":           "it is not valid JSON at line 2, column 1: remove the comment",
		`{'row': {}}`:               "it is not valid JSON at line 1, column 2: use straight double quotes",
		`{“row”: {}}`:               "it is not valid JSON at line 1, column 2: use straight double quotes",
		"{\"row\": {},\n}":          "it is not valid JSON at line 2, column 1: remove the comma before this bracket",
		`{"row": sk-secret}`:        "it is not valid JSON at line 1, column 9: unexpected character looking for beginning of value",
		`{"row": {"most": "many"}}`: `"row.most" must be a whole number`,
		`{"row": "it's cut short'`:  "it is not valid JSON at line 1, column 24: unexpected end of JSON input",
	} {
		var into struct {
			Row struct{ Limits } `json:"row"`
		}
		if err := jsonfile.Decode([]byte(written), &into); err == nil || err.Error() != want {
			t.Errorf("%s\n got %v\nwant %s", written, err, want)
		}
	}
}
