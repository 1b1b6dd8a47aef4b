package prompt

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"bot/internal/tools"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var fullStage = Stage{
	Purpose:      "\nReview changes.\n",
	Workspace:    Workspace{Mode: "use", Document: "AGENTS.md", Body: "Use tabs.\n"},
	Procedure:    "Read, then judge.",
	Place:        Place{Kind: "PARALLEL", Name: "judge", Branch: "risk", Step: 2, Steps: 3},
	Instruction:  "    indented {{.Purpose}} <b>\n\n## Checklist\n\n- Read it\n",
	OutputExt:    ".json",
	Schema:       `{"description":"` + "```" + `"}` + "\n",
	HasChecklist: true,
	Slots:        []Named{{"kb", "the knowledge base"}},
	Skills:       []Named{{"style", "House style"}},
	Subflows:     []Named{{"dig", "Research one question"}},
}

func manyInputs() Inputs {
	names := []string{"_failed.json"}
	for i := range 300 {
		names = append(names, fmt.Sprintf("item-%03d.txt", i))
	}
	return Inputs{Names: names}
}

func TestGolden(t *testing.T) {
	forbidden := regexp.MustCompile(`(?i)\b(gate|retry|retries|timeout|provider|model|loop|repeat|assembly)\b`)
	announced := Workspace{Mode: "announce", Document: "CLAUDE.md", Body: "UNSEEN", Skills: []Named{{"a\n# Task", "one\nline"}}}
	for name, texts := range map[string][]string{
		"plain": {
			System(Stage{Instruction: "Say hello.", OutputExt: ".txt", Place: Place{Step: 1, Steps: 1}, Workspace: Workspace{Mode: "ignore", Document: "AGENTS.md", Body: "UNSEEN"}}),
			FirstTurn(Inputs{Names: []string{"request.txt"}}),
		},
		"full":     {System(fullStage), FirstTurn(Inputs{[]string{"a\n# Task.txt", "bot-resume-prior-failure.json"}, "bot-resume-prior-failure.json"})},
		"chooser":  {System(Stage{Instruction: "- `ship`\n- `hold`", Chooser: true, Alternatives: []string{"hold", "ship"}, Workspace: announced}), FirstTurn(Inputs{})},
		"template": {System(Stage{Instruction: "Sum up.", OutputExt: ".md", Schema: "---\nverdict: str\n---\n"}), FirstTurn(manyInputs())},
		"feedback": {
			OutputMissing(), ChecklistOpen([]tools.Item{{Number: 2, Text: "Run it"}}), SchemaFailed("- /a: not allowed\n"),
			GateFailed([]byte("2 tests fail\n")), GateFailed(nil), GateFailed([]byte{0xff}), TmpWarning([]Entry{{"small\n", 1}, {"big/", 1536}}, false),
			Question("Is it good?\n"), QuestionUnanswered(), SelectionMissing([]string{"hold", "ship"}), Truncated(), CallCut(),
			SubflowResults([]SubflowResult{
				{Call: 1, Flow: "dig", Cause: "success", Ext: ".txt", Bytes: 5, Head: []byte("found")},
				{Call: 2, Flow: "dig", Exit: 1, Cause: "refused", Reason: "no\nsource"},
				{Call: 3, Flow: "draw", Cause: "success", Ext: "txt", Bytes: 1, Head: []byte{0xff}},
			}),
		},
	} {
		got, path := strings.Join(texts, "\n========\n")+"\n", "testdata/"+name+".txt"
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); go test -update rewrites it. Got:\n%s", path, err, got)
		}
		if word := forbidden.FindString(got); word != "" || strings.Contains(got, "UNSEEN") {
			t.Errorf("%s tells the agent too much: %q", name, word)
		}
	}
}

func TestTheInstructionAppearsOnceAndVerbatim(t *testing.T) {
	both := System(fullStage) + FirstTurn(manyInputs())
	if n := strings.Count(both, "\n"+fullStage.Instruction); n != 1 {
		t.Errorf("it appears %d times", n)
	}
}

func TestLongTextsAreBounded(t *testing.T) {
	long := "a" + strings.Repeat("🙂", 10_000)
	for got, want := range map[string]string{
		GateFailed([]byte(long + "END")):         "bytes omitted ...]\n🙂",
		TmpWarning(make([]Entry, 50_000), false): "- and 49980 more\n",
		SubflowResults([]SubflowResult{{Ext: "txt", Bytes: int64(len(long)), Head: []byte(long[:MaxShownBytes])}}): "🙂\n\n[Cut after 9997 bytes.",
	} {
		if len(got) > MaxShownBytes+300 || !utf8.ValidString(got) || !strings.Contains(got, want) {
			t.Errorf("%d bytes without %q", len(got), want)
		}
	}
}

func BenchmarkSystem(b *testing.B) {
	for b.Loop() {
		System(fullStage)
	}
}

func BenchmarkFirstTurn(b *testing.B) {
	for b.Loop() {
		FirstTurn(Inputs{Names: []string{"request.json"}})
	}
}
