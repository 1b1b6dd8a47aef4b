package throttle

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var epoch = time.Unix(1e9, 0)

// simulate sends requests from width callers to a provider that serves capacity
// at once in 50 ms, and refuses the rest in 1 ms.
func simulate(seed uint64, requests, width, capacity int, retryAfter time.Duration) (refusals int, took time.Duration) {
	type flight struct {
		ends     time.Time
		caller   *Caller
		accepted bool
	}
	var w Window
	var flights []flight
	chance, now, serving, served := rand.New(rand.NewPCG(seed, 0)), epoch, 0, 0
	for served < requests {
		at, room := w.Opens()
		wanted := room && len(flights) < min(width, requests-served)
		if wanted && !at.After(now) {
			f := flight{now.Add(time.Millisecond), &Caller{}, serving < capacity}
			if w.Admit(f.caller, now); f.accepted {
				f.ends = now.Add(50 * time.Millisecond)
				serving++
			}
			flights = append(flights, f)
			continue
		}
		slices.SortStableFunc(flights, func(a, b flight) int { return a.ends.Compare(b.ends) })
		if wanted && (len(flights) == 0 || at.Before(flights[0].ends)) {
			now = at
			continue
		}
		f := flights[0]
		flights, now = flights[1:], f.ends
		if f.accepted {
			w.Served(f.caller, now)
			serving, served = serving-1, served+1
		} else {
			w.Refused(f.caller, now, retryAfter, chance.Float64())
			refusals++
		}
	}
	return refusals, now.Sub(epoch)
}

func TestNarrowsToWhatTheProviderAdmits(t *testing.T) {
	for seed := range uint64(10) {
		for _, retryAfter := range []time.Duration{0, 2 * time.Second} {
			refusals, took := simulate(seed, 600, 64, 4, retryAfter)
			if refusals > 100 || took > 15*time.Second { // 60 come with the first burst, and 7.5 s is the least possible
				t.Errorf("seed %d, Retry-After %v: %d refusals in %v", seed, retryAfter, refusals, took)
			}
		}
	}
}

func TestHonoursRetryAfterThenWidens(t *testing.T) {
	var w Window
	var c Caller
	w.Admit(&c, epoch)
	w.Refused(&c, epoch, 30*time.Second, 0.99)
	now, _ := w.Opens()
	if wait := now.Sub(epoch); wait < 30*time.Second || wait > 31*time.Second {
		t.Fatalf("opens after %v", wait)
	}
	for range 63 {
		for _, room := w.Opens(); room; _, room = w.Opens() {
			w.Admit(&c, now)
		}
		w.Served(&c, now)
	}
	if w.width != 64 {
		t.Errorf("width %d after 63 answers", w.width)
	}
}

func TestOutageIsTwoCallersWithNothingServedBetween(t *testing.T) {
	for name, c := range map[string]struct {
		steps string // a and b fail; + is another caller served
		want  []bool
	}{
		"one caller":                {"aaa", []bool{false, false, false}},
		"two callers":               {"aba", []bool{false, true, true}},
		"served between":            {"a+b", []bool{false, false}},
		"two that fail while alone": {"ab+abab", []bool{false, true, false, false, false, false}},
	} {
		var w Window
		var got []bool
		callers := map[rune]*Caller{'a': {}, 'b': {}, '+': {}}
		for _, step := range c.steps {
			if w.Admit(callers[step], epoch); step == '+' {
				w.Served(callers[step], epoch)
			} else {
				got = append(got, w.Failed(callers[step], epoch, 0, 0))
			}
		}
		if !slices.Equal(got, c.want) || w.inFlight != 0 {
			t.Errorf("%s: got %v with %d in flight, want %v", name, got, w.inFlight, c.want)
		}
	}
}

func TestARequestThatIsSingledOutWaitsAlone(t *testing.T) {
	for _, othersServed := range []bool{true, false} {
		var w Window
		var sick, other Caller
		for i := range 10 {
			if othersServed {
				w.Admit(&other, epoch)
				w.Served(&other, epoch)
			}
			w.Admit(&sick, epoch)
			wait, _, alone := w.RefusedAlone(&sick, epoch)
			if !alone {
				w.Refused(&sick, epoch, 0, 0)
			}
			if want := othersServed && i >= maxPassedOver; alone != want || alone != (wait > 0) || w.inFlight != 0 {
				t.Errorf("others served %v, refusal %d: alone %v for %v, with %d in flight", othersServed, i, alone, wait, w.inFlight)
			}
		}
	}
}
