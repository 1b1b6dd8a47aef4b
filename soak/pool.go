package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sync/errgroup"

	"bot/soak/rig"
	"bot/soak/scenario"
)

// soak plays cases in worker processes. Each plays one at a time and adopts its
// orphans, so whatever outlives a run is known to be that case's.
func (o options) soak(ctx context.Context) error {
	fmt.Printf("soak: seed %d, %d cases at once\n", o.seed, o.workers)
	t := newTally(o, os.Stdout)
	workers, ctx := errgroup.WithContext(ctx)
	for range o.workers {
		workers.Go(func() error { return o.employ(ctx, t) })
	}
	return errors.Join(workers.Wait(), t.conclude())
}

func (o options) employ(ctx context.Context, t *tally) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	worker := exec.Command(self, "-worker", "-bot", o.binary, fmt.Sprint("-seed=", o.seed), fmt.Sprint("-limit=", o.limit), fmt.Sprint("-keep=", o.keep))
	worker.Stderr = os.Stderr
	worker.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a Ctrl-C must not reach the runs
	numbers, inErr := worker.StdinPipe()
	results, outErr := worker.StdoutPipe()
	if err := errors.Join(inErr, outErr, worker.Start()); err != nil {
		return err
	}
	for decoder := json.NewDecoder(results); err == nil && ctx.Err() == nil; {
		number, more := t.next()
		if !more {
			break
		}
		fmt.Fprintln(numbers, number)
		var r result
		if err = decoder.Decode(&r); err != nil {
			err = fmt.Errorf("case %d could not be played: %w", number, err)
		} else {
			t.add(r)
		}
	}
	return errors.Join(err, numbers.Close(), worker.Wait())
}

// work is a worker's whole life.
func (o options) work() error {
	if err := rig.Adopt(); err != nil {
		return err
	}
	p := newPlayer(o)
	defer p.server.Close()
	for results := json.NewEncoder(os.Stdout); ; {
		var number uint64
		if _, err := fmt.Scanln(&number); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r, err := p.play(scenario.Generate(o.seed, number))
		if err != nil {
			return err
		}
		if err := results.Encode(r); err != nil {
			return err
		}
	}
}
