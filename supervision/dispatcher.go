package supervision

import (
	"math"
	"sync"
)

// dispatcher runs mailboxes one at a time, on whichever goroutine posts a message
// while none is running. No Receive blocks and actors are a tenth of a run's
// work, so nothing is lost by taking turns, whereas protoactor's own starts a
// goroutine, grows its stack and wakes a thread for nearly every message.
type dispatcher struct {
	mu      sync.Mutex
	queue   []func()
	running bool
}

func (d *dispatcher) Throughput() int { return math.MaxInt }

func (d *dispatcher) Schedule(mailbox func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queue = append(d.queue, mailbox); d.running {
		return
	}
	d.running = true
	for i := 0; i < len(d.queue); i++ {
		if i == 1024 { // so that a queue that never empties does not grow for ever
			d.queue, i = d.queue[i:], 0
		}
		next := d.queue[i]
		d.queue[i] = nil
		d.mu.Unlock()
		next()
		d.mu.Lock()
	}
	d.queue, d.running = d.queue[:0], false
}

// growStack gives a new goroutine its stack while there is little on it to move.
// Growing by doublings from deep inside an encoder was a tenth of a run's CPU.
//
//go:noinline
func growStack(i int) byte {
	var room [6 << 10]byte
	return room[i]
}
