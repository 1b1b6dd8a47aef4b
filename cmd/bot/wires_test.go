package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bot/soak/model"
)

func onBothWires(t *testing.T, test func(*testing.T, model.Wire)) {
	t.Helper()
	t.Parallel()
	for _, wire := range []model.Wire{model.Completions, model.Anthropic} {
		t.Run(string(wire), func(t *testing.T) {
			t.Parallel()
			test(t, wire)
		})
	}
}

// playing is a stage whose model takes these steps.
func playing(steps ...model.Step) string { return "---\n---\n" + model.Script(steps...) }

func oneStagePlaying(t *testing.T, wire model.Wire, steps ...model.Step) (*trial, *model.Server) {
	t.Helper()
	r := newTrial(t, map[string]string{"a/flows/f/01-do.md": playing(steps...)})
	return r, r.serve(wire, model.Config{})
}

var writesOutput = model.Write("$OUTPUT", "é answer\n")

func TestModelIsHeldInItsSessionAndPaidFor(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire model.Wire) {
		streamed := writesOutput
		streamed.Deltas = 9
		r := newTrial(t, map[string]string{
			"a/flows/f/01-do/STAGE.md": playing(model.Step{Reply: model.Write("$OUTPUT", "draft")}, model.Step{Reply: model.Reply{Say: "Ready."}}, model.Step{Reply: streamed}),
			"a/flows/f/01-do/gate":     "#!/bin/sh\ngrep -q answer \"$1\" || { echo not an answer; exit 1; }\n",
		})
		server := r.serve(wire, model.Config{})
		r.start("")
		r.finish(0)
		if r.stdout.String() != "é answer\n" {
			t.Errorf("the answer is %q", &r.stdout)
		}
		r.wantEvents("turn retry stop total", "1 toolUse 110", "1 stop 110", "2 toolUse 110", "2 stop 110")
		r.wantEvents("run_.* model_source usage.total", "- -", "- 440")
		if cost := r.events("run_end usage.cost_usd")[0]; !strings.HasPrefix(cost, "0.0008") && !strings.HasPrefix(cost, "0.00079999") {
			t.Errorf("the run cost %s, want 0.0008", cost)
		}
		if sentBack := server.Requests()[2]; sentBack.Turn() != 2 || !strings.Contains(sentBack.Last(), "not an answer") {
			t.Errorf("the send-back is %s", sentBack.Body)
		}
	})
}

func TestCutTurnIsDroppedAndRetriedOnTheRecord(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire model.Wire) {
		r, server := oneStagePlaying(t, wire,
			model.Step{Reply: model.Bash("echo x >>n"), First: []model.Failure{{Cut: true}}},
			model.Step{Reply: writesOutput, First: []model.Failure{{Status: 503}}})
		r.start("")
		r.finish(0)
		r.wantFile("n", "x\n")
		r.wantEvents("turn|provider_retry stop attempt", "error -", "- 1", "toolUse -", "error -", "- 1", "toolUse -", "stop -")
		if requests := server.Requests(); !bytes.Equal(requests[0].Body, requests[1].Body) {
			t.Errorf("the retry differs from the first try:\n%s", requests[1].Body)
		}
	})
}

func TestTruncatedTurnIsNeverFinishedOrRun(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire model.Wire) {
		cutCall := model.Write("f", "hal")
		cutCall.Truncated = true
		r, server := oneStagePlaying(t, wire, model.Step{Reply: writesOutput},
			model.Step{Reply: model.Reply{Say: "I was about to", Truncated: true}}, model.Step{Reply: cutCall})
		r.start("")
		r.finish(0)
		r.wantFile("f", "")
		r.wantEvents("turn|check stop check", "toolUse -", "length -", "length -", "stop -", "- output")
		if told := server.Requests()[3].Last(); !strings.Contains(told, "in pieces") {
			t.Errorf("the model was told %q", told)
		}
	})
}

func TestEndlessTruncationIsAFault(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire model.Wire) {
		r, _ := oneStagePlaying(t, wire, model.Step{Reply: writesOutput}, model.Step{Reply: model.Reply{Say: "and", Truncated: true}, Times: 1000})
		r.start("")
		r.finish(2)
		r.wantEvents("stage_end cause sealed judged", "fault false false")
	})
}

func TestEmptyTurnsSpendRetriesAndAreNotReplayed(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire model.Wire) {
		r := newTrial(t, map[string]string{"a/flows/f/01-do.md": ""})
		server := r.serve(wire, model.Config{Answer: func(*model.Request) model.Reply { return model.Reply{} }})
		r.start("")
		r.finish(1)
		r.wantEvents("stage_end retry cause", "3 exhausted")
		if last := server.Requests()[2]; last.Turn() != 0 {
			t.Errorf("an empty turn was replayed: %s", last.Body)
		}
	})
}

func TestLastingProviderFailureIsAFaultAndNoVerdict(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire model.Wire) {
		for _, c := range []struct {
			failure model.Failure
			says    string
		}{
			{model.Failure{Status: 400}, "400"},
			{model.Failure{Status: 401}, "401"},
			{model.Failure{Quota: true}, "quota"},
			{model.Failure{Status: 429, RetryAfter: "86400"}, "no quota left until"},
			{model.Failure{Status: 503, RetryAfter: "86400"}, "503"},
		} {
			r, server := oneStagePlaying(t, wire, model.Step{Reply: model.Reply{Failure: &c.failure}})
			r.start("--timeout 60")
			r.finish(2)
			reasons := r.events("stage_end|run_end cause reason")
			if reasons[0] != reasons[1] || !strings.HasPrefix(reasons[0], "fault") || !strings.Contains(reasons[0], c.says) || server.Stats().Requests != 1 {
				t.Errorf("%+v: %d requests, and the endings %q", c.failure, server.Stats().Requests, reasons)
			}
		}
	})
}

func TestSilentProviderIsBoundedByTheStage(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire model.Wire) {
		r, _ := oneStagePlaying(t, wire, model.Step{Reply: model.Reply{Failure: &model.Failure{Hang: true}}})
		r.start("--timeout 1")
		r.finish(1)
		r.wantEvents("turn|stage_end stop cause", "aborted -", "- timeout")
	})
}

func TestRetryingNeverOutlastsTheStage(t *testing.T) {
	t.Parallel()
	for _, status := range []int{429, 503} {
		r, _ := oneStagePlaying(t, model.Completions, model.Step{Reply: model.Reply{Failure: &model.Failure{Status: status}}})
		r.start("--timeout 1")
		r.finish(2)
	}
}

func TestEveryItemGetsThroughARateLimit(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire model.Wire) {
		r := newTrial(t, withFanout(24, 16, map[string]string{"a/subflows/one/01-do.md": playing(model.Step{Reply: writesOutput})}))
		server := r.serve(wire, model.Config{Capacity: 4, Latency: 20 * time.Millisecond})
		r.start("")
		r.finish(0)
		r.wantEvents("item_done cause", slices.Repeat([]string{"success"}, 24)...)
		if stats := server.Stats(); stats.Requests-stats.Refused != 48 {
			t.Errorf("the server saw %+v, want 48 served", stats)
		}
	})
}

func TestSpentQuotaStartsNoMoreItems(t *testing.T) {
	t.Parallel()
	r := newTrial(t, withFanout(5, 1, map[string]string{
		"a/subflows/one/01-do.md": playing(model.Step{Reply: model.Reply{Failure: &model.Failure{Quota: true}}}),
	}))
	r.serve(model.Completions, model.Config{})
	r.start("--max-failed 5")
	r.finish(2)
	r.wantEvents("subflow_call started", "true", "false", "false", "false", "false")
}

func TestHostsKeyReachesOnlyTheHost(t *testing.T) {
	onBothWires(t, func(t *testing.T, wire model.Wire) {
		const key = "canary-7f3a9c-loopback"
		r, server := oneStagePlaying(t, wire, model.Step{Reply: model.Bash(`env >"$OUTPUT"; cat key`)})
		r.write("key", key)
		r.environ = append(r.environ, model.KeyVariable+"="+key)
		r.start("")
		r.finish(0)
		if last := server.Requests()[1]; last.Key != key || bytes.Contains(last.Body, []byte(key)) {
			t.Errorf("the request has the key %q and the body %s", last.Key, last.Body)
		}
		r.must(filepath.WalkDir(r.runDir(), func(path string, _ fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(key)) {
				t.Errorf("%s holds the key", path)
			}
			return err
		}))
	})
}
