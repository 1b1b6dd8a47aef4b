package viewer

import (
	"encoding/json"
	"strings"
	"testing"

	"bot/internal/failure"
	"bot/internal/secrets"
)

func (f *fixture) dataOf(report *Report) (data reportData) {
	f.t.Helper()
	_, rest, _ := strings.Cut(string(report.HTML), `id="data">`)
	embedded, _, _ := strings.Cut(rest, "<")
	f.check(json.Unmarshal([]byte(embedded), &data))
	return data
}

func TestAReportKeepsHostileTextAsData(t *testing.T) {
	f := newFixture(t)
	f.begin("", hostile)
	f.plan(1)
	f.work(1, 1, failing(map[int]string{1: hostile}))
	f.end()
	report, err := NewReport(f.home, f.Name, noSecrets)
	f.check(err)
	var stage stageDocument
	f.check(json.Unmarshal(f.dataOf(report).Documents["stage  01-write 0"], &stage))
	if stage.Output.Text != "output "+hostile || len(report.LeftOut) > 0 {
		t.Errorf("the output is %q, and it left out %q", stage.Output.Text, report.LeftOut)
	}
	for _, unwanted := range []string{"<img", f.home.Dir, "connect-src 'self'"} {
		if strings.Contains(string(report.HTML), unwanted) {
			t.Errorf("the report has %s", unwanted)
		}
	}
}

func TestAReportIsBoundedAndKeepsFailuresFirst(t *testing.T) {
	const items = 30
	f := newFixture(t)
	f.begin("", strings.Repeat("long ", maxText))
	f.plan(items)
	f.work(1, items, func(call int) string {
		if call == items {
			return "rare"
		}
		return map[bool]string{true: "common"}[call > 5]
	})
	for call := 1; call <= items; call++ {
		f.begin(fanning.ChildDir(call), strings.Repeat("<", 1000)) // six bytes each, once escaped
	}
	f.end()
	for limit := 500 << 10; limit < 900<<10; limit += 77_777 {
		report, err := newReport(f.home, f.Name, noSecrets, limit)
		f.check(err)
		documents := f.dataOf(report).Documents
		kept := func(call int) bool { return documents["stage "+fanning.ChildDir(call)+" 01-write 0"] != nil }
		said := strings.Join(report.LeftOut, "; ")
		if len(report.HTML) > limit || !kept(6) || !kept(items) || kept(1) || !strings.Contains(said, "child runs") || !strings.Contains(said, "5 long texts") {
			t.Errorf("within %d: %d bytes and %d documents, leaving out %s", limit, len(report.HTML), len(documents), said)
		}
	}
}

func TestAReportDropsIDsBeforeItGivesUp(t *testing.T) {
	f := newFixture(t)
	f.begin("", "hello")
	f.plan(10_000)
	report, err := newReport(f.home, f.Name, noSecrets, 120<<10)
	f.check(err)
	if len(report.LeftOut) != 1 || !strings.Contains(report.LeftOut[0], "ids of items") {
		t.Errorf("it left out %q", report.LeftOut)
	}
	f.work(1, 10_000, failing(nil))
	if _, err := newReport(f.home, f.Name, noSecrets, 120<<10); failure.From(err).Cause != "result-oversized" {
		t.Errorf("got %v", err)
	}
}

func TestAReportShowsNoPartOfASecretThatItCuts(t *testing.T) {
	secret := "sk-" + strings.Repeat("Zq9", 30)
	for name, said := range map[string]string{
		"at the limit":      strings.Repeat(".", maxText-40) + secret + strings.Repeat(".", 3*maxText),
		"wherever it falls": strings.Repeat(secret+" ", 3*maxText/len(secret)),
		"in an excerpt":     strings.Repeat(secret+strings.Repeat(".", 10), 6*maxText/len(secret)),
	} {
		f := newFixture(t)
		f.begin("", said)
		report, err := NewReport(f.home, f.Name, secrets.NewMasker(nil, []string{secret}))
		f.check(err)
		if html := string(report.HTML); strings.Contains(html, "Zq9Zq9") || !strings.Contains(html, secrets.Marker) {
			t.Errorf("%s: the report has part of the secret, or no marker", name)
		}
	}
}

var noSecrets = secrets.NewMasker(nil, nil)
