package heap

import "testing"

func TestSmallHeapsGrowToTheFloorAndLargeOnesByLess(t *testing.T) {
	for live, want := range map[uint64]int{0: 500, 8 << 20: 200, 12 << 20: 100, 1 << 30: largePercent} {
		if got := percent(live); got != want {
			t.Errorf("%d live bytes: got %d%%, want %d%%", live, got, want)
		}
	}
}
