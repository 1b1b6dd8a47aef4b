package viewer

import (
	"path/filepath"
	"testing"

	"bot/internal/record"
)

// shownHostile is hostile as it should read on the page.
const shownHostile = `</script><img src=x onerror="document.title='owned'"><!--{{script}}\u202e\u001b[2J`

func TestPage(t *testing.T) {
	b := openBrowser(t)
	for _, c := range []struct {
		name string
		test func(*browser, *fixture)
	}{{"served", exploreServed}, {"report", exploreReport}, {"live", followLive}, {"wide", scrollWide}} {
		t.Run(c.name, func(t *testing.T) {
			b.t = t
			c.test(b, newFixture(t))
			b.photograph(c.name)
			b.visit("about:blank")
		})
	}
}

func hostileRun(f *fixture) {
	f.begin("", "root")
	f.plan(4)
	f.work(1, 4, failing(map[int]string{2: "plain", 3: hostile, 4: hostile}))
	child := fanning.ChildDir(3)
	f.begin(child, hostile)
	asking := record.At{Stage: "02-ask", Retry: 1}
	f.write(child, &record.StageStart{At: asking},
		&record.SubflowCall{At: asking, Call: 1, Flow: "helper", Started: true, Child: asking.ChildDir(1), Exit: new(0), Cause: record.Success},
		&record.StageEnd{At: asking, Outcome: passed},
		&record.RunEnd{At: writing, Outcome: record.Outcome{Exit: 1, Cause: record.Refused, Reason: hostile}})
	f.begin(child+"/"+asking.ChildDir(1), "from the grandchild")
	f.end()
}

func exploreServed(b *browser, f *fixture) {
	hostileRun(f)
	explore(b, f.serve())
}

func exploreReport(b *browser, f *fixture) {
	hostileRun(f)
	report, err := NewReport(f.home, f.Name, noSecrets)
	f.check(err)
	path := filepath.Join(f.t.TempDir(), "report.html")
	f.check(report.Save(path))
	explore(b, "file://"+path)
}

// explore goes from a reason to its first item, through that item's stage, and
// on to the subflow that it called.
func explore(b *browser, address string) {
	b.visit(address)
	b.see("#overview", "review / all", "Succeeded", "of 4 · 3 failed", "$1.25")
	b.see(".reason", "2\n", shownHostile)
	b.click(".reason")
	b.see("#fanouts", "2 of 4 items match")
	b.click(".grid canvas")
	b.see("#overview", itemID(3), "refused at 01-write: "+shownHostile)
	b.see("#stage", "message "+shownHostile, "Fell back from p/a to q/b")
	for tab, want := range map[string]string{"prompt": "system ", "checks": "gate ", "output": "output "} {
		b.click(`.tabs a[href$="` + tab + `"]`)
		b.see("#stage", want+shownHostile)
	}
	if got := b.eval("[document.images.length, document.title]"); got != "0,"+itemID(3)+" · bot" {
		b.t.Errorf("the run's text became markup: %s", got)
	}
	b.click(`#details a[href$="subflows%2F1"]`)
	b.see("#bar", itemID(3), "helper #1")
	b.see("#stage", "message from the grandchild")
	b.visit(address + "#child=" + fanning.ChildDir(1))
	b.see("#notices", "it has no record")
}

func followLive(b *browser, f *fixture) {
	f.file("", "assembly/flows/all/03-last.md", "")
	f.begin("", "root")
	b.visit(f.serve())
	b.see("#overview", "Running", "03-last")
	f.plan(3)
	f.work(1, 1, failing(nil))
	f.write("", &record.ItemStart{At: fanning, Item: itemID(2), Call: 2})
	f.begin(fanning.ChildDir(2), "child")
	f.write(fanning.ChildDir(2), &record.StageStart{At: fanning}, &record.ProviderRetry{At: fanning})
	b.see("#fanouts", "1\ndone", "1\nrate-limited", "1\nwaiting")
	f.check(f.Release())
	b.see("#overview", "Crashed")
	b.see("#fanouts", "1\ndone", "1\ninterrupted", "1\nskipped")
}

func scrollWide(b *browser, f *fixture) {
	const items = 100_000
	f.begin("", "root")
	f.plan(items)
	f.work(1, items, func(call int) string {
		return map[int]string{1: "the file is empty", 7: "the file is locked"}[call*call%251]
	})
	f.begin(fanning.ChildDir(items), "from the last item")
	f.end()
	b.visit(f.serve())
	b.see("#overview", "of 100,000")
	b.photograph("wide-top")
	if got := b.eval("document.querySelectorAll('*').length < 500 && document.querySelector('.grid canvas').height <= 300"); got != "true" {
		b.t.Error("the page grows with its items")
	}
	b.t.Logf("a redraw of the grid takes %s ms", b.eval(`(() => {
		const grid = document.querySelector(".grid"), began = performance.now();
		for (let i = 0; i < 50; i++) { grid.scrollTop = i * 100; grid.dispatchEvent(new Event("scroll")); }
		return (performance.now() - began) / 50;
	})()`))
	b.eval("document.querySelector('.grid').focus()")
	b.press("End")
	b.see("#tip", itemID(items))
	b.press("Enter")
	b.see("#stage", "message from the last item")
}
