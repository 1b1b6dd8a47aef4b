package setup

import "testing"

func TestExtendKeepsTheLayout(t *testing.T) {
	entry := listedProvider{Models: []listedModel{{ID: "m"}}}
	for file, want := range map[string]string{
		` {"providers": { }}`:                               ` {"providers": {"p":{"models":[{"id":"m"}]} }}`,
		`{"providers":{"p":{"models":[]}}}`:                 `{"providers":{"p":{"models":[{"id":"m"}]}}}`,
		"{\r\n \"providers\":{\"p\":{\"models\":[\r\n ]}}}": "{\r\n \"providers\":{\"p\":{\"models\":[\r\n  {\r\n   \"id\": \"m\"\r\n  }\r\n ]}}}",
		`{"providers":{"q":{},}}`:                           "",
		`{"providers":null}`:                                "",
		`{"providers":{"p":{},"p":{}}}`:                     "",
	} {
		got := extend(file, "p", entry)
		if !lists(got, "p", entry) {
			got = ""
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}
