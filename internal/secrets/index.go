package secrets

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

const (
	// maxScanned is how many secrets are each searched for on their own, which is
	// fastest for the few that most runs have.
	maxScanned = 32
	tailBytes  = 4
)

// index finds secrets in text. A command may hand out a new token for every
// request, so past the first few the cost must not grow with their number: those
// are found by their last bytes, since tokens of one kind share their first.
type index struct {
	all     map[string]struct{}
	longest int
	scanned []string
	lengths map[uint32][]int // of the others, by their tails
}

type span struct{ start, end int }

func (x *index) add(secret string) {
	if _, known := x.all[secret]; known {
		return
	}
	if x.all == nil {
		x.all, x.lengths = map[string]struct{}{}, map[uint32][]int{}
	}
	x.all[secret], x.longest = struct{}{}, max(x.longest, len(secret))
	if len(x.scanned) < maxScanned {
		x.scanned = append(x.scanned, secret)
		return
	}
	if tail := tailOf([]byte(secret)); !slices.Contains(x.lengths[tail], len(secret)) {
		x.lengths[tail] = append(x.lengths[tail], len(secret))
	}
}

func tailOf(data []byte) uint32 { return binary.LittleEndian.Uint32(data[len(data)-tailBytes:]) }

func (x *index) finds(s string) bool {
	return slices.ContainsFunc(x.scanned, func(secret string) bool { return strings.Contains(s, secret) }) ||
		len(x.lengths) > 0 && len(x.byTail([]byte(s), len(s))) > 0
}

// find lists, in order, the secrets that start in the first n bytes of data.
func (x *index) find(data []byte, n int) []span {
	spans := x.byTail(data, n)
	for _, secret := range x.scanned {
		needle := []byte(secret)
		for from := 0; ; from++ {
			i := bytes.Index(data[from:], needle)
			if from += i; i < 0 || from >= n {
				break
			}
			spans = append(spans, span{from, from + len(needle)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

func (x *index) byTail(data []byte, n int) (spans []span) {
	for end := tailBytes; end <= len(data) && len(x.lengths) > 0; end++ {
		for _, length := range x.lengths[tailOf(data[:end])] {
			if start := end - length; start >= 0 && start < n {
				if _, known := x.all[string(data[start:end])]; known {
					spans = append(spans, span{start, end})
				}
			}
		}
	}
	return spans
}
