package supervision

// pool runs jobs in order of arrival, a bounded number at once, which also bounds
// the descriptors that file work holds. It is used only in the dispatcher's turns.
type pool struct {
	turns *dispatcher
	queue []job
	spare int // jobs that may still start
}

func (p *pool) add(j job) {
	p.queue = append(p.queue, j)
	p.fill()
}

func (p *pool) fill() {
	for ; p.spare > 0 && len(p.queue) > 0; p.spare-- {
		j := p.queue[0]
		p.queue[0], p.queue = nil, p.queue[1:]
		p.turns.start(func() func() {
			send := j()
			return func() {
				p.spare++
				p.fill()
				send()
			}
		})
	}
}
