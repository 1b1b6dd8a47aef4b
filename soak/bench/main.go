// Command bench times the real binary on named workloads against the loopback
// model, and prints a table. A workload that does the wrong work is an error.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"bot/soak/rig"
)

type options struct {
	binary string
	rounds int
	scale  float64
	keep   bool
}

func main() {
	var o options
	flag.StringVar(&o.binary, "bot", "bin/bot", "the `binary` to time")
	flag.IntVar(&o.rounds, "rounds", 1, "run each workload `n` times and show the one of median wall time")
	flag.Float64Var(&o.scale, "scale", 1, "multiply the size of every workload by `factor`")
	flag.BoolVar(&o.keep, "keep", false, "keep each workload's directory")
	list := flag.Bool("list", false, "describe the workloads")
	alone := flag.Bool("alone", false, "run one workload in this process and print JSON")
	flag.Parse()
	chosen, err := choose(flag.Args())
	switch {
	case err != nil:
	case *list:
		for _, w := range workloads() {
			fmt.Printf("%-10s %s\n", w.name, w.about)
		}
	case *alone:
		err = o.runAlone(chosen[0])
	default:
		err = o.runAll(chosen)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func choose(names []string) (chosen []workload, err error) {
	all := workloads()
	if len(names) == 0 {
		return slices.DeleteFunc(all, func(w workload) bool { return w.heavy }), nil
	}
	for _, name := range names {
		i := slices.IndexFunc(all, func(w workload) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no workload named %q; -list shows them", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

const layout = "%-12s %7s %9s %9s %9s %8s %9s %9s  %s\n"

func (o options) runAll(chosen []workload) (failures error) {
	fmt.Printf(layout, "workload", "items", "wall ms", "CPU ms", "own ms", "RSS MiB", "CPU/item", "own/item", "notes")
	for _, w := range chosen {
		rows, err := o.median(w)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s failed: %w", w.name, err))
		}
		for _, r := range rows {
			items := time.Duration(r.Items)
			fmt.Printf(layout, r.Name, strconv.Itoa(r.Items), ms(r.Wall, 1), ms(r.CPU, 1), ms(r.Own, 1),
				fmt.Sprintf("%.1f", float64(r.PeakKiB)/1024), ms(r.CPU/items, 2), ms(r.Own/items, 2), r.Notes)
		}
	}
	return failures
}

func ms(d time.Duration, decimals int) string {
	return strconv.FormatFloat(d.Seconds()*1000, 'f', decimals, 64)
}

// median gives each round a process of its own, because Linux starts a child's
// peak memory at its parent's, and a model server grows.
func (o options) median(w workload) ([]row, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	rounds := make([][]row, max(o.rounds, 1))
	for i := range rounds {
		cmd := exec.Command(self, "-alone", "-bot", o.binary, fmt.Sprint("-scale=", o.scale), fmt.Sprint("-keep=", o.keep), w.name)
		cmd.Stderr = os.Stderr
		printed, err := cmd.Output()
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(printed, &rounds[i]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(rounds, func(a, b []row) int { return cmp.Compare(a[0].Wall, b[0].Wall) })
	return rounds[len(rounds)/2], nil
}

func (o options) runAlone(w workload) error {
	if err := rig.Adopt(); err != nil {
		return err
	}
	rows, err := o.measure(w)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(rows)
}
