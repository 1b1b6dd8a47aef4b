package actors

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"bot/internal/record"
	"bot/messages"
)

func appendTo(c *client, m messages.Append) messages.Permit {
	return ask[messages.Permit](c, func(ticket messages.Ticket) any { m.Ticket = ticket; return m }).answer
}

func facts(run string, events ...record.Event) messages.Append {
	return messages.Append{Run: run, Facts: events}
}

func wantKinds(t *testing.T, run, want string) {
	t.Helper()
	data, err := os.ReadFile(run + "/" + record.FileName)
	if err != nil {
		t.Fatal(err)
	}
	var kinds []string
	for line := range strings.Lines(string(data)) {
		kinds = append(kinds, strings.Split(line, `"`)[7])
	}
	if got := strings.Join(kinds, " "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNothingStartsAfterASignalAndEndingsAgreeWithIt(t *testing.T) {
	root, finished, stopped := t.TempDir(), t.TempDir(), t.TempDir()
	serve(t, &journal{rootDir: root}, func(t *testing.T, c *client) {
		appendTo(c, facts(root, &record.RunStart{}))
		for _, child := range []string{finished, stopped} {
			appendTo(c, messages.Append{Run: child, Parent: root, Facts: []record.Event{&record.RunStart{}, &record.Turn{Usage: record.Usage{Tokens: record.Tokens{Total: 7}}}}})
		}
		signalled, success := messages.Signalled(syscall.SIGTERM), messages.Succeeded().Outcome
		c.tell(messages.Halt{Ending: signalled})
		c.tell(messages.Halt{Ending: messages.Signalled(syscall.SIGINT)})
		for _, purpose := range []messages.Purpose{messages.Finishing, messages.Spending} {
			if permit := appendTo(c, messages.Append{Run: stopped, Start: &record.GateStart{}, Purpose: purpose}); permit.Announced || *permit.Refusal != signalled {
				t.Errorf("purpose %d: %+v", purpose, permit)
			}
		}
		appendTo(c, facts(stopped, &record.StageEnd{Outcome: signalled.Outcome}, &record.RunEnd{Outcome: signalled.Outcome}))
		if end := appendTo(c, facts(finished, &record.RunEnd{Outcome: success})).End; !end.OK() {
			t.Errorf("a child that finished ended %+v", end.Outcome)
		}
		if end := appendTo(c, facts(root, &record.RunEnd{Outcome: success})).End; end.Exit != 143 || end.Usage.Total != 14 {
			t.Errorf("the root ended %+v", end)
		}
		appendTo(c, facts(root, &record.TmpTeardown{}))
	})
	wantKinds(t, root, "run_start signal run_end")
	wantKinds(t, finished, "run_start turn run_end")
	wantKinds(t, stopped, "run_start turn signal stage_end run_end")
}

func TestDrainLetsPaidWorkFinish(t *testing.T) {
	root := t.TempDir()
	serve(t, &journal{rootDir: root}, func(_ *testing.T, c *client) {
		appendTo(c, facts(root, &record.RunStart{}))
		c.tell(messages.Drain{Ending: messages.Failed(record.Exhausted, "spent")})
		appendTo(c, messages.Append{Run: root, Start: &record.ProviderStart{}, Purpose: messages.Spending})
		appendTo(c, messages.Append{Run: root, Start: &record.GateStart{}, Purpose: messages.Finishing})
	})
	wantKinds(t, root, "run_start gate_start")
}

func TestAFailedWriteHaltsTheRunAndLosesNoEvent(t *testing.T) {
	root := t.TempDir() + "/run"
	serve(t, &journal{rootDir: root}, func(t *testing.T, c *client) {
		if permit := appendTo(c, facts(root, &record.RunStart{})); permit.Refusal == nil || !strings.Contains(permit.Refusal.Reason, "cannot be written") {
			t.Fatalf("got %+v", permit)
		}
		if err := os.Mkdir(root, 0o700); err != nil {
			t.Fatal(err)
		}
		if end := appendTo(c, facts(root, &record.RunEnd{Outcome: messages.Succeeded().Outcome})).End; end.Cause != record.Fault {
			t.Errorf("ended %+v", end.Outcome)
		}
	})
	wantKinds(t, root, "run_start run_end")
}

func TestAFactIsWrittenThoughNoPermitFollows(t *testing.T) {
	root := t.TempDir()
	serve(t, &journal{rootDir: root}, func(t *testing.T, c *client) {
		appendTo(c, facts(root, &record.RunStart{}))
		for _, want := range []string{"run_start turn", "run_start turn turn"} {
			c.tell(facts(root, &record.Turn{}))
			time.Sleep(factPatience)
			synctest.Wait()
			wantKinds(t, root, want)
		}
	})
}
