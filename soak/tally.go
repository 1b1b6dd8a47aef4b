package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// maxFailures stops a soak whose evidence would otherwise fill the disk.
const maxFailures = 10

// tally hands out cases and counts what came of them.
type tally struct {
	options
	out   io.Writer
	began time.Time

	mutex                   sync.Mutex
	cases, played, failures int
	resumes, carried        int
	slowest                 time.Duration
	endings, moments, sent  counts
	reported                time.Time
}

type counts map[string]int

func (c counts) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, fmt.Sprint(name, " ", c[name]))
	}
	return strings.Join(parts, ", ")
}

func newTally(o options, out io.Writer) *tally {
	return &tally{options: o, out: out, began: time.Now(), reported: time.Now(), endings: counts{}, moments: counts{}, sent: counts{}}
}

func (t *tally) next() (number int, more bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.runs > 0 && t.played >= t.runs || t.duration > 0 && time.Since(t.began) > t.duration || t.failures >= maxFailures {
		return 0, false
	}
	if t.cases++; t.only > 0 {
		return t.only, true
	}
	return t.cases, true
}

func (t *tally) add(r result) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, run := range r.Runs {
		t.count(run)
		for _, v := range run.Violations {
			fmt.Fprintf(t.out, "FAIL case %d, run %s: %s: %s\n", r.Case, run.Name, v.Check, strings.TrimSpace(v.Detail))
		}
	}
	switch {
	case r.failed():
		t.failures++
		fmt.Fprintf(t.out, "  evidence: %s\n  replay:   make soak SEED=%d CASE=%d\n", r.Kept, t.seed, r.Case)
	case r.Kept != "":
		fmt.Fprintf(t.out, "case %d passed, and is kept in %s\n", r.Case, r.Kept)
	case time.Since(t.reported) > 30*time.Second:
		t.reported = time.Now()
		fmt.Fprintf(t.out, "%d runs so far\n", t.played)
	}
}

func (t *tally) count(run runResult) {
	t.played++
	t.endings[run.Ending]++
	t.carried += run.Carried
	t.slowest = max(t.slowest, run.Response)
	if run.Resumed {
		t.resumes++
	}
	if len(run.Sent) > 0 {
		t.moments[string(run.Moment)]++
	}
	for _, sent := range run.Sent {
		t.sent[cmp.Or(sent.Command, unix.SignalName(sent.Signal))]++
	}
}

func (t *tally) conclude() error {
	fmt.Fprintf(t.out, "%d runs of %d cases in %v\n", t.played, t.cases, time.Since(t.began).Round(time.Second))
	fmt.Fprintf(t.out, "  endings: %v\n  sent:    %v\n  struck:  %v\n", t.endings, t.sent, t.moments)
	fmt.Fprintf(t.out, "  resumes: %d, carrying %d stages, containers and items\n", t.resumes, t.carried)
	fmt.Fprintf(t.out, "  slowest exit after a signal: %v\n", t.slowest.Round(time.Millisecond))
	if t.failures > 0 {
		return fmt.Errorf("%d cases of seed %d broke an invariant", t.failures, t.seed)
	}
	fmt.Fprintln(t.out, "no violation")
	return nil
}
