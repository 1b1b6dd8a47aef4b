package supervision

import (
	"math"
	"sync"
)

// heirPatience is how many mailboxes a job waits behind for a goroutine that is
// already there, before it gets one of its own.
const heirPatience = 16

// job is work off the mailbox. It returns the sending of its result.
type job func() (send func())

// dispatcher runs mailboxes one at a time, on whichever goroutine posts a message
// while none is running. No Receive blocks and actors are a tenth of a run's
// work, so nothing is lost by taking turns, whereas protoactor's own starts a
// goroutine, grows its stack and wakes a thread for nearly every message.
type dispatcher struct {
	mu      sync.Mutex
	queue   []func()
	running bool

	// Only the running goroutine touches these.
	free bool // it has finished a job, and can take another
	heir job
}

func (d *dispatcher) Throughput() int { return math.MaxInt }

func (d *dispatcher) Schedule(mailbox func()) { d.run(mailbox, false) }

// start gives a job a goroutine. It is called on a mailbox, and a step of a run
// mostly leads to just one more, which then follows with no thread to wake.
func (d *dispatcher) start(j job) {
	if d.free && d.heir == nil {
		d.heir = j
		return
	}
	go d.work(j)
}

func (d *dispatcher) work(j job) {
	growStack(0)
	for j != nil {
		j = d.run(j(), true)
	}
}

// run queues step, and unless another goroutine is at it, runs the queue until it
// is empty. A free goroutine may get a job back.
func (d *dispatcher) run(step func(), free bool) (heir job) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queue = append(d.queue, step); d.running {
		return nil
	}
	d.running, d.free = true, free
	for i := 0; i < len(d.queue); i++ {
		if i == heirPatience {
			d.queue, i = d.queue[i:], 0 // or a queue that never empties would grow for ever
			if d.heir != nil {
				go d.work(d.heir)
				d.heir = nil
			}
		}
		step, d.queue[i] = d.queue[i], nil
		d.mu.Unlock()
		step()
		d.mu.Lock()
	}
	heir, d.heir = d.heir, nil
	d.queue, d.running = d.queue[:0], false
	return heir
}

// growStack gives a new goroutine its stack while there is little on it to move.
// Growing by doublings from deep inside an encoder was a tenth of a run's CPU.
//
//go:noinline
func growStack(i int) byte {
	var room [6 << 10]byte
	return room[i]
}
