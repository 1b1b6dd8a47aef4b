// Command fleet drives the real binary as a coordinator and its workers, around a
// broker on loopback: through a storm of faults, or against the clock.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"

	"bot/soak/rig"
)

type options struct {
	binary string
	items  int
	seed   uint64
}

func main() {
	becomeBrokerIfAsked()
	var o options
	flag.StringVar(&o.binary, "bot", "bin/bot", "the `binary` to drive")
	flag.IntVar(&o.items, "items", 2000, "the size of the FANOUT")
	flag.Uint64Var(&o.seed, "seed", 0, "what the faults are drawn from; 0 picks one")
	bench := flag.Bool("bench", false, "time the fleet, with no faults")
	flag.Parse()
	o.seed = cmp.Or(o.seed, 1+rand.Uint64N(1e9))
	err := rig.Adopt()
	switch {
	case err != nil:
	case *bench:
		err = o.bench()
	default:
		err = o.soak()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "fleet:", err)
		os.Exit(1)
	}
}
