package supervision

import "sync"

// pool runs jobs in order of arrival on a bounded number of goroutines, which
// also bounds the descriptors that file work holds. Adding never blocks.
type pool struct {
	mu    sync.Mutex
	queue []func()
	spare int // goroutines that may still start
}

func (p *pool) add(job func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spare == 0 {
		p.queue = append(p.queue, job)
		return
	}
	p.spare--
	go func() {
		for ; job != nil; job = p.next() {
			job()
		}
	}()
}

func (p *pool) next() func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.queue) == 0 {
		p.spare++
		return nil
	}
	job := p.queue[0]
	p.queue[0], p.queue = nil, p.queue[1:]
	return job
}
