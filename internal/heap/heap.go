// Package heap paces the garbage collector for a run. A run's heap is either
// tiny, where the default collects every few items for nothing, or holds thousands
// of sessions, where the default doubles it.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	floor        = 24 << 20 // the heap may grow to this whatever is live
	smallest     = 4 << 20  // the runtime's own floor, which it scales by the percentage
	largePercent = 55
)

// Pace sets the collector's percentage now and after each collection, unless the
// user has set GOGC.
func Pace() {
	if os.Getenv("GOGC") == "" {
		repace(struct{}{})
	}
}

func repace(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percent(live[0].Value.Uint64()))
	runtime.AddCleanup(new([32]byte), repace, struct{}{}) // garbage at once, so it runs after the next collection
}

func percent(live uint64) int {
	return max(int(100*floor/max(live, smallest))-100, largePercent) //nolint:gosec // at most 600
}
