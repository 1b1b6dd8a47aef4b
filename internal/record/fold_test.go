package record

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"bot/internal/failure"
)

// lines spells a record from events written as `kind "field":value,...`.
func lines(events ...string) string {
	var record strings.Builder
	for _, event := range events {
		kind, fields, _ := strings.Cut(event, " ")
		fmt.Fprintf(&record, `{"ts":"2027-01-02T14:22:08.000Z","event":%q,%s}`+"\n", kind, fields)
	}
	return record.String()
}

const (
	runStart = `run_start "record":1,"run":"r","unheard_of":[1]`
	passed   = `run_end "exit":0,"cause":"success"`
	sigterm  = `signal "signal":15,"name":"SIGTERM"`
	a1, a2   = `"stage":"02-a","retry":1`, `"stage":"02-a","retry":2`
	fan      = `"stage":"03-fan","retry":1`
	startA   = `stage_start ` + a1
	endA     = `stage_end "exit":0,"cause":"success",` + a1
	startFan = `fanout_start ` + fan + `,"plan":[{"item":"p","call":1},{"item":"q","call":2},{"item":"r","call":3},{"item":"s","call":4}]`
	startP   = `item_start ` + fan + `,"item":"p","call":1`
	doneP    = `item_done ` + fan + `,"item":"p","call":1,"exit":0,"cause":"success","duration":7,"tokens":100,"cost":0.5`
	rowP     = `subflow_call ` + fan + `,"via":"fanout","item":"p","call":1,"started":true,"exit":0,"cause":"success","output":{"path":"o"}`
)

var wholeRun = []string{
	runStart,
	`stage_carried "stage":"01-old","retry":1,"from":"d","output":{"path":"kept"}`,
	startA,
	`provider_start ` + a1,
	`turn "input":8,"output":2,"total":10,"cost_usd":0.25,` + a1,
	`check "check":"gate","exit":1,` + a1,
	`stage_start ` + a2,
	`tool_call "tool":"mark","item":1,` + a2,
	`subflow_call "call":1,"started":false,` + a2,
	`stage_end "exit":0,"cause":"success","output":{"path":"new"},"sealed":true,"judged":true,` + a2,
	`tmp_teardown "reason":"busy",` + a2,
	`from_the_future "stage":7`,
	startFan,
	startP,
	`item_start ` + fan + `,"item":"q","call":2`,
	`item_done ` + fan + `,"item":"q","call":2,"exit":1,"cause":"refused","reason":"no","tokens":5`,
	`item_done ` + fan + `,"item":"r","call":3,"exit":0,"cause":"success","carried_from":"d"`,
	doneP,
	rowP,
	`subflow_call ` + fan + `,"via":"fanout","item":"s","call":4,"started":false`,
	`fanout_done "exit":1,"cause":"refused",` + fan,
	`run_end "seq":22,"exit":1,"cause":"refused","usage":{"total":115,"cost_usd":0.75},` + fan,
}

func foldOf(record string) (*Fold, error) {
	fold := new(Fold)
	return fold, fold.Consume(NewReader(strings.NewReader(record)), nil)
}

func TestSummary(t *testing.T) {
	fold, err := foldOf(lines(wholeRun...))
	if err != nil {
		t.Fatal(err)
	}
	stage, fanout := fold.Stage("02-a", 0), fold.Fanout("03-fan")
	p, q := &fanout.Items[0], &fanout.Items[1]
	total, partial := fold.Usage()
	got := fmt.Sprintln(
		fold.Stages[0].Sealed().Path, stage.Sealed().Path, len(stage.Attempts), stage.Attempts[0].Checks[0].Check,
		stage.Attempts[1].Decisions[0].Tool, stage.Usage.Total, len(fold.Calls), "|",
		p.State, p.Duration, *p.Cost, p.Output.Path, fanout.Dir(p), q.State, q.Reason, fanout.Items[2].CarriedFrom, fanout.Items[3].State, "|",
		fanout.Count(ItemPassed), fanout.Count(ItemFailed), fanout.Count(ItemPending), fanout.Carried, total.Total, partial)
	const want = "kept new 2 gate mark 10 1 | done 7 0.5 o stages/03-fan/1/1/subflows/1 failed no d skipped | 2 1 0 1 115 false\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestEveryPrefixIsIncomplete(t *testing.T) {
	whole := lines(wholeRun...)
	for end := range len(whole) {
		fold, err := foldOf(whole[:end])
		if _, partial := fold.Usage(); err != nil || fold.Complete() || !partial {
			t.Fatalf("first %d bytes: complete %v, partial %v, %v", end, fold.Complete(), partial, err)
		}
	}
}

func TestUsage(t *testing.T) {
	for name, c := range map[string]struct {
		events  []string
		total   int64
		partial bool
	}{
		"mid-run, items count":       {wholeRun[:len(wholeRun)-1], 115, true},
		"a call with no turn":        {[]string{runStart, startA, `provider_start ` + a1, passed}, 0, true},
		"another runtime, own turns": {[]string{runStart, startA, `provider_start ` + a1, `turn "total":3,` + a1, passed}, 3, false},
		"another runtime's children": {[]string{runStart, startFan, rowP, passed}, 0, true},
		"our children, unspent":      {[]string{runStart, startFan, rowP, passed + `,"seq":4`}, 0, false},
	} {
		fold, err := foldOf(lines(c.events...))
		if total, partial := fold.Usage(); err != nil || total.Total != c.total || partial != c.partial {
			t.Errorf("%s: got %d, partial %v, %v", name, total.Total, partial, err)
		}
	}
}

func TestTheFirstBadLineIsNamed(t *testing.T) {
	started := lines(runStart)
	for damage, records := range map[Damage][]string{
		BadVersion: {lines(`run_start "record":2,"request":"reshaped"`), lines(`run_start "record":"1"`), lines(`run_start "run":"r"`)},
		Malformed: {
			"\n", started + "\n", started + "{\n", started + "[]\n", started + "null\n", started + "{}\n",
			started + lines("future \"x\":\"\xff\""), started + lines(`run_end "exit":"0"`),
		},
		Inconsistent: {
			lines(startA),
			lines(runStart, runStart),
			lines(runStart, passed, `future "x":1`),
			started + `{"event":"future"}` + "\n",
			lines(runStart, `turn `+a1),
			lines(runStart, startA, `check `+a2),
			lines(runStart, startA, `hook "repeat":2,`+a1),
			lines(runStart, startA, startA),
			lines(runStart, startA, endA, `hook `+a1),
			lines(runStart, startA, endA, `stage_start `+a2),
			lines(runStart, startA, `stage_start `+a2, endA),
			lines(runStart, startA, `stage_carried `+a1),
			lines(runStart, startA, `stage_end "exit":0,"cause":"fault",`+a1),
			lines(runStart, `run_end "exit":1,"cause":"boredom"`),
			lines(runStart, sigterm, sigterm),
			lines(runStart, `signal "signal":9`),
			lines(runStart, sigterm, passed),
			lines(runStart, sigterm, `run_end "exit":130,"cause":"signal"`),
			lines(runStart, `run_end "exit":143,"cause":"signal"`),
			lines(runStart, `loop_done `+a1, `loop_done `+a1),
			lines(runStart, `parallel_done "branches":[{"exit":1,"cause":"success"}],`+a1),
			lines(runStart, startP),
			lines(runStart, startFan, startFan),
			lines(runStart, startFan, `item_start `+fan+`,"item":"p","call":5`),
			lines(runStart, startFan, doneP, doneP),
			lines(runStart, startFan, rowP, rowP),
			lines(runStart, startFan, `fanout_done "exit":2,"cause":"fault",`+fan, startP),
		},
	} {
		for _, record := range records {
			_, err := foldOf(record + "later nonsense\n")
			bad, ok := errors.AsType[*InvalidError](err)
			if !ok || bad.Damage != damage || bad.Line != strings.Count(record, "\n") || failure.From(err).Exit != 5 {
				t.Errorf("%sgot %v, want damage %d on the last line", record, err, damage)
			}
		}
	}
}

func BenchmarkLoad100000Items(b *testing.B) {
	const items = 100_000
	dir := b.TempDir()
	file, err := os.Create(dir + "/" + FileName)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	hash := strings.Repeat("ab", 32)
	fmt.Fprint(file, lines(runStart), strings.TrimSuffix(lines(`fanout_start `+fan+`,"plan":[`), "}\n"))
	for n := 1; n <= items; n++ {
		fmt.Fprintf(file, `{"item":"item-%d","call":%[1]d,"request_bytes":40,"request_sha256":%q}`, n, hash)
		if n < items {
			fmt.Fprint(file, ",")
		}
	}
	fmt.Fprint(file, "]}\n")
	for n := 1; n <= items; n++ {
		item, child := fmt.Sprintf(`"seq":%d,%s,"item":"item-%d","call":%[3]d`, 3*n, fan, n), fmt.Sprint("stages/03-fan/1/1/subflows/", n)
		ended := item + `,"exit":0,"cause":"success"`
		fmt.Fprint(file, lines(`item_start `+item, `item_done `+ended+`,"duration":1234,"tokens":5678,"cost":0.0123`,
			fmt.Sprintf(`subflow_call %s,"flow":"each","input":{"path":"%s/request.json","sha256":%q,"bytes":40},"child":%[2]q,"depth":1,`+
				`"started":true,"via":"fanout","output":{"path":"%[2]s/stages/01-do/1/1/output.txt","sha256":%[3]q}`, ended, child, hash)))
	}
	info, _ := file.Stat()
	b.SetBytes(info.Size())
	b.ReportAllocs()
	for b.Loop() {
		if fold, err := Load(dir, ""); err != nil || fold.Fanouts[0].Count(ItemPassed) != items {
			b.Fatal(err)
		}
	}
}
