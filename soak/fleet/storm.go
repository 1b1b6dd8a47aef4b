package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
	"time"

	"bot/soak/model"
	"bot/soak/rig"
)

const (
	stormWorkers = 4
	stormWidth   = 16 // of each
)

// storm is a run during which things keep breaking.
type storm struct {
	*yard
	*rand.Rand
	links   []*link // each worker's, then the coordinator's
	workers []*child
}

type fault struct {
	name   string
	strike func(*storm) error
}

var faults = []fault{
	{"worker killed", func(s *storm) error { return s.replace(syscall.SIGKILL) }},
	{"broker killed", func(s *storm) error { return s.restart(syscall.SIGKILL) }},
	{"worker's link cut", func(s *storm) error { return s.cut(s.IntN(stormWorkers), 14*time.Second, false) }},
	{"worker stopped", func(s *storm) error { return s.replace(syscall.SIGTERM) }},
	{"coordinator's link cut", func(s *storm) error { return s.cut(stormWorkers, 4*time.Second, s.IntN(2) == 0) }},
	{"worker's link silent", func(s *storm) error { return s.cut(s.IntN(stormWorkers), 14*time.Second, true) }},
	{"broker stopped", func(s *storm) error { return s.restart(syscall.SIGTERM) }},
}

func (s *storm) upTo(most time.Duration) time.Duration { return time.Duration(s.Int64N(int64(most))) }

func (s *storm) cut(i int, most time.Duration, silent bool) error {
	s.links[i].cut(s.upTo(most), silent)
	return nil
}

func (s *storm) hire(i int) (err error) {
	s.links[i].cut(0, false) // a worker that cannot connect does not start
	s.workers[i], err = s.worker(s.links[i].url(), "--width", strconv.Itoa(stormWidth), "--grace", "20ms")
	return err
}

func (s *storm) replace(signal syscall.Signal) error {
	i := s.IntN(stormWorkers)
	if exit := s.workers[i].stop(signal); signal == syscall.SIGTERM && exit != 0 {
		return fmt.Errorf("%s exited %d on SIGTERM", s.workers[i].log, exit)
	}
	return s.hire(i)
}

func (s *storm) restart(signal syscall.Signal) error {
	s.broker.stop(signal)
	time.Sleep(s.upTo(2 * time.Second))
	return s.startBroker()
}

func (o options) soak() error {
	y, err := newYard(o.binary, echoing(o.items, 2*stormWorkers*stormWidth), model.Config{Latency: 50 * time.Millisecond})
	if err != nil {
		return err
	}
	fmt.Printf("fleet soak: %d items, seed %d\n", o.items, o.seed)
	s := &storm{yard: y, Rand: rand.New(rand.NewPCG(o.seed, 0)), workers: make([]*child, stormWorkers)}
	err = s.blow(o.items)
	y.stopAll()
	if survivors := rig.Survivors(5 * time.Second); len(survivors) > 0 {
		err = errors.Join(err, fmt.Errorf("%d processes survived, such as %q", len(survivors), survivors[0]))
	}
	if left, _ := os.ReadDir(y.Path("cache/bot/tmp")); len(left) > 1 { // the run's own scratch stays
		err = errors.Join(err, fmt.Errorf("workers left their files: %v", left))
	}
	if err != nil {
		return fmt.Errorf("%w\nevidence: %s", err, y.Dir)
	}
	return y.Remove()
}

func (s *storm) gather() error {
	err := s.startBroker()
	for i := 0; i <= stormWorkers && err == nil; i++ {
		var l *link
		if l, err = newLink(s.address); err == nil {
			if s.links = append(s.links, l); i < stormWorkers {
				err = s.hire(i)
			}
		}
	}
	return err
}

// blow strikes with each fault in turn, until the run ends.
func (s *storm) blow(items int) error {
	if err := s.gather(); err != nil {
		return err
	}
	began := time.Now()
	run, err := s.start("--fleet", s.links[stormWorkers].url())
	if err == nil {
		err = eventually(func() bool { return s.model.Stats().Requests > 0 || run.isOver() })
	}
	struck := make([]int, len(faults))
	for turn := 0; err == nil && time.Since(began) < giveUpAfter; turn++ {
		if time.Sleep(time.Second + s.upTo(3*time.Second)); run.isOver() {
			break
		}
		struck[turn%len(faults)]++
		err = faults[turn%len(faults)].strike(s)
	}
	if err != nil {
		return err
	}
	took := time.Since(began)
	if err := errors.Join(s.passes(run, items), s.brokerIsEmpty()); err != nil {
		return err
	}
	fmt.Printf("passed in %.0f s, with %d model requests beyond the %d needed\n", took.Seconds(), s.model.Stats().Requests-2*items, 2*items)
	for i, fault := range faults {
		fmt.Printf("%4d %s\n", struck[i], fault.name)
	}
	return nil
}
