package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"bot/internal/scratch"
	"bot/soak/model"
)

const (
	sleeper     = "#!/bin/sh\necho $$ >pid; exec sleep 40\n"
	failureHook = "#!/bin/sh\necho ran >failure\n"
)

func TestSignalEndsEveryProcessAndTheRecord(t *testing.T) {
	t.Parallel()
	for sig, redirect := range map[syscall.Signal]string{syscall.SIGTERM: "", syscall.SIGINT: "", syscall.SIGHUP: "2>&-"} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			r := newTrial(t, map[string]string{"a/flows/f/01-do/failure": failureHook})
			r.script(`bash trap 'echo bye >t' EXIT; touch "$TMP/x"; sh -c 'trap "" TERM; echo $$ >pid; exec sleep 40' & wait`)
			r.start("--script script.json " + redirect)
			pid := r.awaitPID("pid")
			r.signal(sig)
			r.finish(128 + int(sig))
			r.wantDead(pid)
			r.wantFile("t", "bye\n")
			r.wantFile("failure", "")
			r.wantEvents("signal|stage_end|run_end signal cause", fmt.Sprintf("%d -", sig), "- signal", "- signal")
		})
	}
}

func TestSignalKeepsAnOutputWithoutJudgingIt(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]string{"before": "- -", "gate": "false false", "success": "false true"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			r := newTrial(t, map[string]string{"a/flows/f/01-do/" + program: sleeper, "a/flows/f/01-do/failure": failureHook})
			r.script("output paid for", "say done")
			r.start("--script script.json --json")
			pid := r.awaitPID("pid")
			r.signal(syscall.SIGTERM)
			r.finish(143)
			r.wantDead(pid)
			r.wantFile("failure", "")
			r.wantEvents("stage_end cause sealed judged", "signal "+want)
			if result := r.stdout.String(); !strings.Contains(result, `"complete":true,"exit":143,"cause":"signal"`) {
				t.Errorf("the result is %s", result)
			}
		})
	}
}

func TestSignalDuringAFailureHookKeepsTheStagesEnding(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{"a/flows/f/01-do/failure": sleeper})
	r.script(`refuse {"reason": "no"}`)
	r.start("--script script.json")
	pid := r.awaitPID("pid")
	r.signal(syscall.SIGTERM)
	r.finish(143)
	r.wantDead(pid)
	r.wantEvents("stage_end|run_end cause", "refused", "signal")
}

func TestSignalReachesThroughContainersAndSubflows(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{
		"a/flows/f/01-loop/LOOP.md":            "---\nrepeat: 2\n---\n",
		"a/flows/f/01-loop/01-all/PARALLEL.md": "---\nwidth: 1\n---\n",
		"a/flows/f/01-loop/01-all/a.md":        "",
		"a/flows/f/01-loop/01-all/b.md":        "",
		"a/flows/f/01-loop/02-join.md":         "",
		"a/flows/f/02-end.md":                  "",
		"a/subflows/deep/01-wait/run":          sleeper,
	})
	r.script(`subflow {"calls": [{"flow": "deep", "input": "x"}]}`)
	r.start("--script script.json")
	pid := r.awaitPID("pid")
	r.signal(syscall.SIGINT)
	r.finish(130)
	r.wantDead(pid)
	r.wantEvents("subflow_call exit cause", "130 signal")
	r.wantEvents("parallel_done|loop_done branches.started", "true,false")
}

func TestHangupIsIgnoredUnderNohup(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{
		"a/flows/f/01-do/run": "#!/bin/sh\necho $$ >pid; until test -e go; do sleep .01; done; echo lived >\"$OUTPUT\"\n",
	})
	r.launch("exec nohup bot run start ./a/f go")
	r.awaitPID("pid")
	r.signal(syscall.SIGHUP)
	r.write("go", "")
	r.finish(0)
}

func TestSecondSignalStillFinishesTheRecord(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{"a/flows/f/01-do/run": "#!/bin/sh\ntrap '' TERM; echo $$ >pid; exec sleep 40\n"})
	r.start("")
	pid := r.awaitPID("pid")
	r.signal(syscall.SIGINT)
	r.await("the signal's event", func() bool { return len(r.events("signal")) > 0 })
	_ = r.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	r.finish(130)
	r.wantDead(pid)
	r.wantEvents("signal name", "SIGINT")
}

func TestSignalFreesARunWhoseReaderHasStalled(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{"a/flows/f/01-do/run": "#!/bin/sh\nseq 200000 >\"$OUTPUT\"\n"})
	r.launch("mkfifo unread; exec bot run start ./a/f go 1<>unread")
	r.await("the run's end", func() bool { return len(r.events("run_end")) > 0 })
	r.signal(syscall.SIGTERM)
	r.wantExit(143)
	r.must(auditRun(r.runDir(), 0))
}

func TestKillLeavesAnIncompleteRecordAndNoProcess(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{"a/flows/f/01-do/run": sleeper})
	r.Cleanup(func() { r.must(scratchOfKilled(r).Destroy()) })
	r.start("")
	pid := r.awaitPID("pid")
	r.signal(syscall.SIGKILL)
	r.wantExit(-1)
	r.await("the child's death", func() bool { return syscall.Kill(pid, 0) != nil })
	r.wantEvents(".*", "run_start", "stage_start")
}

func scratchOfKilled(r *trial) scratch.Tmp {
	return scratch.NewTmp(r.events("stage_start slots.tmp")[0])
}

func TestSignalDuringAModelCallRunsNothingOfItsReply(t *testing.T) {
	t.Parallel()
	r := newTrial(t, map[string]string{"a/flows/f/01-do/failure": failureHook})
	server := r.serve(model.Completions, model.Config{Latency: hangLimit, Answer: func(*model.Request) model.Reply { return model.Bash("echo x >>n") }})
	r.start("")
	r.await("the request", func() bool { return server.Stats().Requests > 0 })
	r.signal(syscall.SIGINT)
	r.finish(130)
	r.wantFile("n", "")
	r.wantFile("failure", "")
	r.wantEvents("provider_.*|turn event stop", "provider_start -", "turn aborted")
}

func TestSignalStartsNoItemOrRetry(t *testing.T) {
	t.Parallel()
	r := newTrial(t, withFanout(50, 2, map[string]string{"a/subflows/one/01-do.md": ""}))
	first := make(chan struct{}, 1)
	first <- struct{}{}
	server := r.serve(model.Completions, model.Config{Latency: 50 * time.Millisecond, Answer: func(*model.Request) model.Reply {
		select {
		case <-first:
			return model.Bash("echo $$ >pid; exec sleep 40")
		default:
			return model.Reply{Failure: &model.Failure{Status: 429, RetryAfter: "40"}, DelayMS: 50}
		}
	}})
	r.start("")
	pid := r.awaitPID("pid")
	r.await("the other item's backoff", func() bool {
		children := "stages/02-each/1/1/subflows/"
		one, _ := eventLines(r.runDir()+"/"+children+"1", "provider_retry")
		two, _ := eventLines(r.runDir()+"/"+children+"2", "provider_retry")
		return len(one)+len(two) > 0
	})
	r.signal(syscall.SIGTERM)
	r.finish(143)
	r.wantDead(pid)
	r.wantEvents("subflow_call started cause", slices.Concat(slices.Repeat([]string{"true signal"}, 2), slices.Repeat([]string{"false -"}, 48))...)
	if requests := server.Stats().Requests; requests != 2 {
		t.Errorf("%d requests were made, want 2", requests)
	}
}

// Wherever a signal lands in a busy run, every record of the family is whole.
func TestSignalAtAnyMomentLeavesValidRecords(t *testing.T) {
	t.Parallel()
	for moment := 1; moment < 60; moment += 5 {
		r := newTrial(t, withFanout(40, 6, map[string]string{
			"a/subflows/one/01-loop/LOOP.md":        "---\nrepeat: 2\n---\nMore?\n",
			"a/subflows/one/01-loop/01-do/gate":     "#!/bin/sh\n",
			"a/subflows/one/01-loop/01-do/success":  "#!/bin/sh\n",
			"a/subflows/one/02-end/run":             "#!/bin/sh\n: >\"$OUTPUT\"\n",
			"a/subflows/one/subflows/help/01-do.md": "",
		}))
		r.script("[subflows/one/01-loop/01-do/STAGE.md]", "say nothing yet", `subflow {"calls": [{"flow": "help", "input": "x"}]}`,
			`& bash echo x >"$OUTPUT"`, "say done", `continue {"answer": "stop", "reason": "no"}`,
			"[subflows/one/subflows/help/01-do.md]", "output x", "say done")
		r.start("--script script.json")
		r.await("the record to grow", func() bool { return len(r.events(".*")) >= moment })
		r.signal(syscall.SIGTERM)
		r.finish(143)
		if kinds := r.events("signal|item_start|stage_start"); kinds[len(kinds)-1] != "signal" {
			t.Errorf("work started after the signal: %v", kinds)
		}
	}
}
