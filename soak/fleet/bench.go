package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"bot/soak/model"
)

// trial is one timed run. With no workers it is local.
type trial struct {
	items, workers, width int // the width is each worker's
	latency               time.Duration
}

// cost is what a trial took. CPU times include child processes.
type cost struct{ wall, coordinator, workers, broker time.Duration }

func (c cost) cpu() time.Duration { return c.coordinator + c.workers + c.broker }

func (o options) bench() error {
	const layout = "%-14s %7v %8v %9v %9v %9v %9v %9v %9v\n"
	fmt.Printf(layout, "fleet", "items", "workers", "wall ms", "items/s", "CPU/item", "run", "workers", "broker")
	costs := make([]cost, 4)
	for i, t := range []trial{
		{items: o.items, width: 256},
		{items: o.items, workers: 4, width: 64},
		{items: 320, workers: 1, width: 16, latency: 500 * time.Millisecond},
		{items: 320, workers: 4, width: 16, latency: 500 * time.Millisecond},
	} {
		c, err := t.measure(o.binary)
		if err != nil {
			return err
		}
		each := func(d time.Duration) string { return fmt.Sprintf("%.2f", d.Seconds()*1000/float64(t.items)) }
		fmt.Printf(layout, fmt.Sprint(t.latency, " a reply"), t.items, t.workers, c.wall.Milliseconds(), fmt.Sprintf("%.1f", float64(t.items)/c.wall.Seconds()),
			each(c.cpu()), each(c.coordinator), each(c.workers), each(c.broker))
		costs[i] = c
	}
	fmt.Printf("the fleet adds %.2f ms of CPU an item; 4 workers give %.2f times the throughput of 1\n",
		(costs[1].cpu()-costs[0].cpu()).Seconds()*1000/float64(o.items), costs[2].wall.Seconds()/costs[3].wall.Seconds())
	return nil
}

func (t trial) measure(binary string) (cost, error) {
	y, err := newYard(binary, echoing(t.items, 256), model.Config{Latency: t.latency})
	if err != nil {
		return cost{}, err
	}
	run, wall, err := t.play(y)
	if y.stopAll(); err != nil {
		return cost{}, fmt.Errorf("%w\nevidence: %s", err, y.Dir)
	}
	c := cost{wall: wall}
	for _, process := range y.started {
		switch process {
		case run:
			c.coordinator = process.cpu()
		case y.broker:
			c.broker = process.cpu()
		default:
			c.workers += process.cpu()
		}
	}
	return c, y.Remove()
}

func (t trial) play(y *yard) (run *child, wall time.Duration, err error) {
	var args []string
	if t.workers > 0 {
		args, err = []string{"--fleet", y.url()}, y.startBroker()
	}
	for i := 0; i < t.workers && err == nil; i++ {
		_, err = y.worker(y.url(), "--width", strconv.Itoa(t.width))
	}
	began := time.Now()
	if err == nil {
		run, err = y.start(args...)
	}
	if err != nil {
		return nil, 0, err
	}
	run.exit(giveUpAfter)
	wall, err = time.Since(began), y.passes(run, t.items)
	if served := y.model.Stats().Requests; served != 2*t.items {
		err = errors.Join(err, fmt.Errorf("the model served %d requests, want %d", served, 2*t.items))
	}
	return run, wall, err
}
