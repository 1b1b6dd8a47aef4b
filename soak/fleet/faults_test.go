package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"bot/soak/model"
)

func aRunWithNoWorkerGivesUp(t *testing.T) {
	s := stage(t, echoing(3, 2))
	run := s.run("--fleet-wait", "4s", "--max-failed", "3")
	s.ends(run, 2, `waiting up to 4s for a worker(?s:.*)the run waited 4s for a worker`)
	s.must(s.audited(run))
	s.must(s.brokerIsEmpty())
	s.hire()
	s.finishes(s.bot("run", "resume", "last", "--fleet-wait", "1m"), 3)
}

func aLostWorkersItemsRunElsewhere(t *testing.T) {
	s := stage(t, held(3, 3))
	first, run := s.hire("--width", "3"), s.run("--max-cost", "5")
	s.awaitBegun(3)
	first.stop(syscall.SIGKILL)
	s.awaitNoShells()
	s.touch("go")
	s.hire()
	s.finishes(run, 3)
	if loss := eventsOf(s.lastRun(), "fleet_loss"); len(loss) != 1 || loss[0].Usage.Total != 3*turnTokens {
		t.Errorf("the lost work is recorded as %+v", loss)
	}
}

func aStoppedWorkerHandsBack(t *testing.T) {
	s := stage(t, held(1, 1))
	run := s.run()
	for round := 1; round <= 5; round++ { // more often than an item may lose its worker
		worker := s.hire("--grace", "1ms")
		s.awaitBegun(round)
		if exit := worker.stop(syscall.SIGTERM); exit != 0 {
			t.Fatalf("the worker exited %d", exit)
		}
	}
	s.awaitNoShells()
	last := s.hire("--grace", "1m")
	s.awaitBegun(6)
	s.must(last.Process.Signal(syscall.SIGTERM))
	s.must(last.says("stopping, with 1 items"))
	s.touch("go")
	s.finishes(run, 1)
	s.ends(last, 0, "left")
}

func aWorkerWithABadKeyStandsAside(t *testing.T) {
	s := bare(t, echoing(3, 3), model.Config{Answer: func(r *model.Request) model.Reply {
		switch {
		case strings.Contains(r.Key, "revoked"):
			return model.Reply{Failure: &model.Failure{Status: 401}}
		case r.Turn() == 0:
			return model.Bash(echo)
		}
		return model.Reply{Say: "Done."}
	}})
	s.must(s.startBroker())
	cmd := s.Command("worker", "--fleet", s.url())
	cmd.Env = append(cmd.Env, model.KeyVariable+"=revoked-key-0000")
	_, err := s.launch("worker", cmd)
	s.must(err)
	run := s.run()
	s.must(run.says("cannot serve it"))
	s.hire()
	s.finishes(run, 3)
}

// The test plays the deadly item's part: it kills each worker that begins it.
func aDeadlyItemFailsAlone(t *testing.T) {
	s := stage(t, fan(2, 2, model.Step{Reply: model.Bash(`if grep -q n000001 "$INPUT/request.json"; then echo $$ >>begun; sleep 99; fi; until [ -e go ]; do sleep 0.1; done; ` + echo)}))
	run := s.run("--max-failed", "1")
	for round := 1; round <= 4; round++ {
		worker := s.hire()
		if round == 3 { // from here on the two take turns
			s.touch("go")
		}
		s.awaitBegun(round)
		worker.stop(syscall.SIGKILL)
	}
	s.hire()
	s.ends(run, 0, "^1\n")
	s.must(s.audited(run))
	if end := eventsOf(s.itemDir(1), "run_end")[0]; end.Cause != "fault" || !strings.Contains(end.Reason, "4 workers were lost") || len(s.begun()) != 4 {
		t.Errorf("after %d tries the item ended %+v", len(s.begun()), end)
	}
}

func aSignalStopsTheWorkers(t *testing.T) {
	s := stage(t, held(6, 4))
	s.hire("--width", "2")
	run := s.run()
	s.awaitBegun(2)
	s.must(run.Process.Signal(syscall.SIGINT))
	s.ends(run, 130, "")
	s.must(s.audited(run))
	s.awaitNoShells()
	s.served(2)
	s.touch("go")
	s.finishes(s.bot("run", "resume", "last", "--carry", "all"), 6)
}

func aDeadCoordinatorsWorkStops(t *testing.T) {
	s := stage(t, held(2, 2))
	worker, run := s.hire(), s.run()
	s.awaitBegun(2)
	run.stop(syscall.SIGKILL)
	s.must(worker.says("its coordinator has been silent"))
	s.awaitNoShells()
	if status := s.status(); !strings.Contains(status, `"live":false`) {
		t.Errorf("the status is %s", status)
	}
}

func paidResultsOutliveTheCoordinator(t *testing.T) {
	s := stage(t, held(5, 3))
	s.hire()
	run := s.run()
	s.awaitBegun(3)
	run.stop(syscall.SIGKILL)
	s.touch("go")
	s.await("the broker holds the results", func() bool { return strings.Contains(s.status(), `"leased":0,"results":`) })
	s.finishes(s.bot("run", "resume", "last", "--carry", "all"), 5)
	s.served(10)
}

func aResumeRecallsItsDonorsItems(t *testing.T) {
	s := stage(t, held(2, 2))
	worker, run := s.hire("--width", "2"), s.run()
	s.awaitBegun(2)
	run.stop(syscall.SIGKILL)
	resume := s.bot("run", "resume", "last", "--carry", "all")
	s.must(worker.says("the run was stopped"))
	s.awaitBegun(4)
	s.touch("go")
	s.finishes(resume, 2)
	s.served(6)
}

func aBrokerOutageRepeatsNothing(t *testing.T) {
	s := stage(t, held(4, 2))
	s.hire("--width", "2")
	run := s.run()
	s.awaitBegun(2)
	s.hire()
	s.broker.stop(syscall.SIGKILL)
	s.must(run.says("for the broker"))
	time.Sleep(6 * time.Second) // until the leases have run out
	s.must(s.startBroker())
	time.Sleep(6 * time.Second) // for the second worker to take them, if it would
	s.touch("go")
	s.finishes(run, 4)
	s.served(8)
}

func aLostQueueEndsTheRun(t *testing.T) {
	s := stage(t, echoing(2, 2))
	run := s.run("--fleet-wait", "40s")
	s.must(run.says("for a worker"))
	s.broker.stop(syscall.SIGKILL)
	s.must(os.RemoveAll(s.Path("store" + s.address[len("127.0.0.1:"):])))
	s.must(s.startBroker())
	s.hire()
	s.ends(run, 2, "has lost the run's queue")
	s.finishes(s.bot("run", "resume", "last"), 2)
}

func aClusterOutlivesANode(t *testing.T) {
	s := bare(t, held(8, 4), model.Config{})
	var urls, routes []string
	for range 3 {
		client, err := freeAddress()
		s.must(err)
		route, err := freeAddress()
		s.must(err)
		urls, routes = append(urls, client), append(routes, "nats://"+route)
	}
	var nodes []*child
	for i := range urls {
		node, err := s.server(urls[i], "-n", fmt.Sprint("n", i), "--cluster_name", "bot", "--cluster", routes[i], "--routes", strings.Join(routes, ","))
		s.must(err)
		nodes = append(nodes, node)
	}
	s.address = strings.Join(urls, ",")
	s.await("the cluster has a leader", func() bool { return s.bot("fleet", "status", "--fleet", s.url()).exit(time.Minute) == 0 })
	s.hire()
	run := s.run()
	s.awaitBegun(4)
	nodes[0].stop(syscall.SIGKILL)
	s.touch("go")
	s.must(s.passes(run, 8))
}
