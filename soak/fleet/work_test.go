package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nkeys"

	"bot/soak/model"
	"bot/soak/rig"
)

func resultsComeBackInPlace(t *testing.T) {
	s := stage(t, held(12, 5))
	s.hire("--width", "3")
	s.hire("--width", "3")
	run := s.run()
	s.awaitBegun(5)
	if status := s.status(); strings.Count(status, `"width":3`) != 2 || !strings.Contains(status, `"live":true,"queued":0,"leased":5`) {
		t.Errorf("the status is %s", status)
	}
	s.ends(s.bot("fleet", "status", "--fleet", s.url()), 0, `serving +[23]/3(?s:.*)live +0 +5`)
	s.ends(s.bot("run", "show", "last"), 0, "running")
	s.ends(s.bot("run", "items", "last"), 0, "n000005 +running")
	watch := s.bot("run", "watch", "last")
	s.touch("go")
	s.finishes(run, 12)
	s.ends(watch, 0, "12")
	s.ends(s.bot("run", "search", "n000012"), 0, "n000012")
	s.served(24)
	if start := eventsOf(s.itemDir(12), "run_start"); len(start) != 1 || start[0].Worker == "" {
		t.Errorf("the child's record starts with %+v", start)
	}
	s.ends(s.bot("run", "show", "last"), 0, "success")
	s.ends(s.bot("run", "show", "last", "--child", "n000012"), 0, `\nWorker +\S+\nWorkspace .*\nDirectory .*\n\n`)
	s.finishes(s.bot("run", "resume", "last", "--redo", "n000003"), 12)
	s.finishes(s.bot("run", "resume", "last", "--redo", "n000004", "--fleet", "off"), 12)
	s.served(28)
	if start := eventsOf(s.itemDir(4), "run_start"); start[0].Worker != "" {
		t.Errorf("--fleet off ran an item on %s", start[0].Worker)
	}
}

func aWorkerUsesItsOwnMachine(t *testing.T) {
	assembly := fan(2, 2, model.Step{Reply: model.Bash(`[ -e "$CORPUS/theirs" -a "${PWD##*/}" = work ] && ` + echo)})
	assembly["ASSEMBLY.md"] = rig.Document("Slots.\n", "slots: {corpus: The corpus}")
	s := stage(t, assembly)
	s.touch("theirs")
	s.hire()
	// This home has no intelligence, and the command no key.
	cmd := s.Command("run", "start", rig.Target, "Go.", "--fleet", s.url(), "--corpus", "pi", "--home", "empty")
	cmd.Env = append(cmd.Env, model.KeyVariable+"=")
	run, err := s.launch("run", cmd)
	s.must(err)
	s.must(run.says("give the worker --slot corpus=PATH"))
	s.hire("--slot", "corpus=work", "--slot", "other=pi")
	s.ends(run, 0, "^2\n")
}

func largeThingsTravel(t *testing.T) {
	assembly := fan(1, 1, model.Step{Reply: model.Bash(echo)})
	assembly["flows/main/01-list/run"] = rig.Shell(`printf '{"items":[{"id":"n1","input":{"noise":"%s"}}]}' "$(head -c 2500000 /dev/urandom | base64 | tr -d '\n')" >"$OUTPUT"`)
	s := stage(t, assembly)
	s.hire()
	s.finishes(s.run(), 1)
}

func failuresCountAsTheyDoLocally(t *testing.T) {
	assembly := echoing(4, 4)
	assembly[itemStage+"before"] = rig.Shell(`! grep n000002 "$INPUT/request.json"`)
	s := stage(t, assembly)
	s.hire()
	run := s.run()
	s.ends(run, 1, "1 of 4 items failed; the first, n000002")
	s.must(s.audited(run))
	s.must(s.brokerIsEmpty())
	s.ends(s.run("--max-failed", "1"), 0, "^3\n")
}

func aBudgetHoldsAcrossWorkers(t *testing.T) {
	const width, turns = 4, 10
	s := stage(t, fan(8, width, model.Step{Reply: model.Read("$INPUT/request.json"), Times: 50}))
	s.hire("--width", "2")
	s.hire("--width", "2")
	run := s.run("--max-tokens", fmt.Sprint(turns*turnTokens))
	s.ends(run, 1, "--max-tokens 1100 is spent")
	s.must(s.audited(run))
	served, total := s.model.Stats().Requests, eventsOf(s.lastRun(), "run_end")[0].Usage.Total
	if served < turns || served >= turns+width || total != served*turnTokens {
		t.Errorf("%d requests were served, and the total is %d tokens", served, total)
	}
	// The home's daybook has them too, at $0.0002 each.
	s.ends(s.run("--max-daily-cost", "0.003"), 1, "--max-daily-cost 0.003 is spent")
	if served := s.model.Stats().Requests; served < 15 || served >= 15+width {
		t.Errorf("%d requests were served in the day", served)
	}
}

func theSandboxHolds(t *testing.T) {
	s := stage(t, fan(2, 2, model.Step{Reply: model.Bash("touch ../escaped inside; " + echo)}))
	s.hire()
	run := s.run("--sandbox")
	if run.exit(time.Minute); strings.Contains(run.printed("err"), "Landlock") {
		t.Skip("this kernel has no sandbox")
	}
	s.finishes(run, 2)
	if _, err := os.Stat(s.Path("escaped")); err == nil {
		t.Error("an item wrote outside its sandbox")
	}
	_, err := os.Stat(s.Path("work/inside"))
	s.must(err)
}

func aScriptedRunCallsNoProvider(t *testing.T) {
	s := stage(t, echoing(3, 3))
	s.must(os.WriteFile(s.Path("turns.json"), fmt.Appendf(nil, `{%q: [[{"type":"toolCall","id":"1","name":"bash","arguments":{"command":%q}}], "done"]}`, itemStage+"STAGE.md", echo), 0o600))
	s.hire()
	run := s.run("--script", "turns.json")
	s.must(run.says("give the worker --script too"))
	s.hire("--script", "turns.json")
	s.ends(run, 0, "^3\n")
	s.served(0)
}

func aPauseHoldsTheWorkers(t *testing.T) {
	s := stage(t, held(2, 2))
	s.hire()
	run := s.run()
	s.awaitBegun(2)
	s.ends(s.bot("run", "tell", "last", "hurry"), 1, "cannot reach the items of a run that has --fleet")
	s.ends(s.bot("run", "pause", "last"), 0, "paused")
	time.Sleep(2 * time.Second) // for the order to arrive
	s.touch("go")
	s.awaitNoShells()
	time.Sleep(time.Second) // for a request that should not come
	s.served(2)
	s.ends(s.bot("run", "unpause", "last"), 0, "running")
	s.finishes(run, 2)
}

func twoRunsShareAWorker(t *testing.T) {
	s := stage(t, echoing(6, 3))
	s.hire("--width", "1")
	first, second := s.run(), s.run()
	s.ends(first, 0, "^6\n")
	s.ends(second, 0, "^6\n")
	if stats := s.model.Stats(); stats.Requests != 24 || stats.Peak != 1 {
		t.Errorf("the model saw %+v", stats)
	}
}

func anAgentsFanoutGoesToo(t *testing.T) {
	assembly := echoing(2, 2)
	assembly["ASSEMBLY.md"] = rig.Document("Delegate.\n")
	s := bare(t, assembly, model.Config{Answer: func(r *model.Request) model.Reply {
		switch item := strings.Contains(r.Prompt(), "PLAY ["); {
		case item && r.Turn() == 0, !item && r.Turn() == 1:
			return model.Write("$OUTPUT", "fine")
		case r.Turn() == 0:
			return model.Use("subflow", model.Args{"calls": []model.Args{{"flow": "main", "input": "Go."}}})
		}
		return model.Reply{Say: "Done."}
	}})
	s.must(s.startBroker())
	s.hire()
	run := s.bot("run", "start", "./assembly", "Go.", "--fleet", s.url())
	s.ends(run, 0, "fine")
	s.must(s.audited(run))
	called := s.lastRun() + "/stages/assembly/1/1/subflows/1"
	if root, child := eventsOf(s.lastRun(), "run_end")[0].Usage.Total, eventsOf(called, "run_end")[0].Usage.Total; root != 7*turnTokens || child != 4*turnTokens {
		t.Errorf("the totals are %d and %d", root, child)
	}
	if eventsOf(called+"/stages/02-each/1/1/subflows/2", "run_start")[0].Worker == "" {
		t.Error("the item ran locally")
	}
}

func whatCannotHoldIsRefused(t *testing.T) {
	s := bare(t, echoing(1, 1), model.Config{})
	s.ends(s.run("--max-gates", "1"), 2, "--max-gates cannot hold across a --fleet")
	s.ends(s.run("--max-requests", "1"), 2, "--max-requests cannot hold across a --fleet")
	s.ends(s.run("--worktree"), 2, "--worktree cannot hold across a --fleet")
	s.ends(s.run(), 4, "no server answers there")
	s.ends(s.bot("run", "start", rig.Target, "Go.", "--fleet-wait", "1s"), 2, "add --fleet URL")
	s.ends(s.bot("worker"), 2, "--fleet URL")
	s.ends(s.bot("worker", "--fleet", s.url(), "--slot", "corpus"), 2, "give NAME=PATH")
	s.ends(s.bot("worker", "--fleet", s.url(), "--slot", "corpus=work", "--slot", "corpus=home"), 2, "--slot corpus is given more than once")
	s.touch("empty.json")
	s.ends(s.bot("worker", "--fleet", s.url(), "--script", "work/empty.json"), 2, "--script work/empty.json cannot be played")
	mistyped := s.bot("worker", "--fleet", "http://me:hunter2@"+s.address)
	if s.ends(mistyped, 2, "--fleet cannot be read"); strings.Contains(mistyped.printed("err"), "hunter2") {
		t.Error("the password was printed")
	}
	if s.lastRun() != "" {
		t.Error("a refused run was born")
	}
}

func credentialsWorkAndAreNotRecorded(t *testing.T) {
	s := bare(t, echoing(2, 2), model.Config{})
	donor := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	s.must(err)
	user, err := nkeys.CreateUser()
	s.must(err)
	seed, _ := user.Seed()
	public, _ := user.PublicKey()
	for name, content := range map[string][]byte{
		"cert.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		"key.pem":  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"user.nk":  seed,
		"nats.conf": fmt.Appendf(nil, "tls {cert_file: %q, key_file: %q}\nauthorization {users: [{user: me, password: s3cretpass99}, {nkey: %s}]}\n",
			s.Path("cert.pem"), s.Path("key.pem"), public),
	} {
		s.must(os.WriteFile(s.Path(name), content, 0o600))
	}
	s.must(s.startBroker("-c", s.Path("nats.conf")))
	_, err = s.worker("tls://"+s.address, "--fleet-ca", "cert.pem", "--fleet-creds", "user.nk")
	s.must(err)
	s.ends(s.bot("fleet", "status", "--fleet", "tls://me:s3cretpass99@"+s.address), 4, "certificate")
	run, err := s.start("--fleet", "tls://me:s3cretpass99@"+s.address, "--fleet-ca", "cert.pem")
	s.must(err)
	s.must(s.passes(run, 2))
	s.ends(s.bot("run", "resume", "last"), 4, "refused the credentials")
	for secret, place := range map[string]string{"s3cretpass99": "home", "loopback-key-0000": "."} {
		if found, _ := exec.Command("grep", "-rl", secret, s.Path(place)).Output(); len(found) > 0 {
			t.Errorf("%s is in %s", secret, found)
		}
	}
}
