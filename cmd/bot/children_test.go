package main

import (
	"runtime"
	"strings"
	"testing"
)

func TestBackgroundCommandsReturnAndDieWithTheStage(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{
		"a/flows/f/01-do.md":    "",
		"a/flows/f/02-next/run": "#!/bin/sh\n! kill -0 $(cat quiet) && ! kill -0 $(cat noisy) && cp \"$INPUT\"/* \"$OUTPUT\"\n",
	})
	r.script(
		`bash sleep 40 & echo $! >quiet; echo up`,
		`bash (while echo t; do sleep .1; done) & echo $! >noisy`,
		`bash kill -0 $(cat quiet) && echo still up >"$OUTPUT"`,
		"say done")
	r.start("--script script.json")
	r.finish(0)
	if r.stdout.String() != "still up\n" {
		t.Errorf("the answer is %q", &r.stdout)
	}
}

func TestAProcessThatLeavesOnlyItsGroupDiesWithTheStage(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux are sessions followed")
	}
	t.Parallel()
	r := newTrial(t, map[string]string{
		"a/flows/f/01-do.md":    "",
		"a/flows/f/02-next/run": "#!/bin/sh\n! kill -0 $(cat polite) && ! kill -0 $(cat deaf) && cp \"$INPUT\"/* \"$OUTPUT\"\n",
	})
	r.script(
		`bash set -m; sleep 40 & echo $! >polite`,
		`bash set -m; trap '' TERM; sleep 40 & echo $! >deaf`,
		`bash kill -0 $(cat polite) && kill -0 $(cat deaf) && echo still up >"$OUTPUT"`,
		"say done")
	r.start("--script script.json")
	r.finish(0)
	r.wantEvents("tmp_teardown reason")
}

func TestAProcessThatLeavesItsSessionDiesWithTheRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets orphans be adopted")
	}
	t.Parallel()
	r := newTrial(t, map[string]string{"a/flows/f/01-do.md": ""})
	r.script(`bash setsid sh -c 'echo $$ >pid; exec sleep 40' & until test -s pid; do sleep .01; done; echo up >"$OUTPUT"`, "say done")
	r.start("--script script.json")
	r.finish(0)
	r.wantDead(r.awaitPID("pid"))
}

func TestAGateThatLeavesItsOutputOpenIsAFault(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{"a/flows/f/01-do/gate": "#!/bin/sh\ntrap '' TERM; sleep 40 & echo $! >pid\n"})
	r.script("output x", "say done")
	r.start("--script script.json")
	r.finish(2)
	r.wantDead(r.awaitPID("pid"))
	if said := r.stderr.String(); !strings.Contains(said, "flows/f/01-do/gate did not close") {
		t.Errorf("stderr is %q", said)
	}
}

func TestAFloodOfOutputReachesTheModelAsAnExcerpt(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{"a/flows/f/01-do.md": ""})
	r.script(`bash head -c 100000000 /dev/zero; echo END`, "output x", "say done")
	r.start("--script script.json")
	r.finish(0)
	transcript := r.read(strings.TrimPrefix(r.runDir(), r.dir) + "/stages/01-do/1/session.jsonl")
	if len(transcript) > 400<<10 || !strings.Contains(transcript, `END`) {
		t.Errorf("the transcript has %d bytes, and must be short and keep the end", len(transcript))
	}
}

func TestItemsLeaveNoProcessUnderALowDescriptorLimit(t *testing.T) {
	t.Parallel()
	r := newTrial(t, withFanout(120, 32, map[string]string{"a/subflows/one/01-do.md": ""}))
	r.script("[subflows/one/01-do.md]", `bash sleep 40 & echo $! >"$OUTPUT"`, "say done")
	r.launch("ulimit -n 128; exec bot run start ./a/f go --script script.json")
	r.finish(0)
	for pid := range strings.Lines(r.stdout.String()) {
		r.write("pid", pid)
		r.wantDead(r.awaitPID("pid"))
	}
}
