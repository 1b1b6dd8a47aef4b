// Command soak drives the real binary through generated cases, signals it at
// awkward moments, and audits what every run leaves behind.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

type options struct {
	binary   string
	seed     uint64
	duration time.Duration
	runs     int
	only     int
	workers  int
	limit    time.Duration
	keep     bool
}

func main() {
	var o options
	flag.StringVar(&o.binary, "bot", "bin/bot", "the `binary` to soak")
	flag.Uint64Var(&o.seed, "seed", 0, "what the cases are drawn from; 0 picks one")
	flag.DurationVar(&o.duration, "duration", 0, "start no case after this long; a minute if -runs is not given either")
	flag.IntVar(&o.runs, "runs", 0, "start no case after `n` runs")
	flag.IntVar(&o.only, "case", 0, "play only case `n`: once and kept, or until -runs or -duration")
	flag.IntVar(&o.workers, "workers", 4*runtime.NumCPU(), "how many cases are played at once")
	flag.DurationVar(&o.limit, "limit", time.Second, "how soon a signalled run and its processes must be gone; 0 asks only that they go")
	flag.BoolVar(&o.keep, "keep", false, "keep the evidence of cases that pass")
	worker := flag.Bool("worker", false, "play the cases named on stdin")
	flag.Parse()

	// Catching these also gives runs their default handling, even under nohup.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	var err error
	if *worker {
		err = o.work()
	} else {
		err = o.withDefaults().soak(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func (o options) withDefaults() options {
	if o.seed == 0 {
		o.seed = 1 + rand.Uint64N(1e9)
	}
	switch {
	case o.runs > 0 || o.duration > 0:
	case o.only > 0:
		o.runs, o.workers, o.keep = 1, 1, true
	default:
		o.duration = time.Minute
	}
	o.workers = max(o.workers, 1)
	return o
}
