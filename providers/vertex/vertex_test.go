package vertex

import "testing"

func TestAddress(t *testing.T) {
	for location, want := range map[string]string{
		"global":   "https://aiplatform.googleapis.com",
		"eu":       "https://aiplatform.eu.rep.googleapis.com",
		"us-east5": "https://us-east5-aiplatform.googleapis.com",
	} {
		if got := address(location); got != want {
			t.Errorf("%s: got %s", location, got)
		}
	}
}
