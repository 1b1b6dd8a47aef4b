package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"bot/internal/record"
	"bot/internal/text"
	"bot/internal/wait"
)

const (
	// lastWords is how long a post that has stopped still tries to reach the broker.
	lastWords = 5 * time.Second
	// maxSlowBytes keeps a check-in well inside a message.
	maxSlowBytes = 256 << 10
)

var errOver = errors.New("the run is over")

// Post is one worker's place in one job.
type Post struct {
	Terms  Terms
	worker *Worker
	store  store
	queue  jetstream.Consumer
	crew   Crew

	// Each of these ends before the next: taking items, running them, and
	// talking to the broker.
	taking, running, talking context.Context //nolint:containedctx // the phases of its life
	stopTaking, stopTalking  context.CancelFunc
	stopRunning              context.CancelCauseFunc

	news, ordered chan struct{}
	inHand        sync.WaitGroup

	mu      sync.Mutex
	shift   Shift
	orders  Orders
	heard   time.Time
	refusal string
	held    map[string]*holding
}

type holding struct {
	message jetstream.Msg
	since   time.Time
}

func newPost(w *Worker, a announcement) *Post {
	p := &Post{
		Terms: a.Terms, worker: w, shift: Shift{ID: nuid.Next(), Worker: w.Name}, orders: a.Orders, heard: time.Now(),
		news: make(chan struct{}, 1), ordered: make(chan struct{}, 1), held: map[string]*holding{},
	}
	p.talking, p.stopTalking = context.WithCancel(context.Background())
	p.running, p.stopRunning = context.WithCancelCause(p.talking)
	p.taking, p.stopTaking = context.WithCancel(p.running)
	return p
}

func (p *Post) serve(taking, running context.Context) {
	defer p.stopTalking()
	defer context.AfterFunc(taking, p.stopTaking)()
	defer context.AfterFunc(running, func() { p.stopRunning(errors.New("the worker is stopping")) })()
	context.AfterFunc(p.running, func() { time.AfterFunc(lastWords, p.stopTalking) })
	go p.keepInTouch()
	go p.keepWatch()
	if err := p.join(); err != nil {
		p.refuse(err.Error())
	} else {
		p.work()
	}
	// A refusal stands for as long as the job does.
	if p.report().Refusal != "" {
		select {
		case <-p.running.Done():
		case <-taking.Done():
		}
	}
}

func (p *Post) join() error {
	if p.Terms.Protocol != protocol {
		return fmt.Errorf("it is bot %s, which cannot work for bot %s; install the same on both", p.worker.Version, p.Terms.Start.Runtime)
	}
	err := persist(p.taking, func() (err error) {
		if p.store, err = p.worker.Broker.openStore(p.taking, p.Terms.Job); err == nil {
			p.queue, err = p.store.stream.Consumer(p.taking, items)
		}
		return err
	})
	if err == nil {
		p.crew, err = p.worker.Hire(p)
	}
	return err
}

// FetchAssembly makes the job's assembly at dir.
func (p *Post) FetchAssembly(dir string) error {
	return p.store.receive(p.taking, p.Terms.Start.AssemblyHash, nil, unpacker(dir))
}

func (p *Post) work() {
	p.worker.Log("joined %s", p.Terms.Job)
	p.crew.Obey(p.Orders())
	go p.relayOrders()
	for free := p.worker.slots.room(p.taking); free > 0; free = p.worker.slots.room(p.taking) {
		if p.silence() > present || p.pull(p.worker.share(free)) != nil {
			wait.For(p.taking, Beat/10)
		}
	}
	p.inHand.Wait()
	p.crew.Close()
	farewell, cancel := context.WithTimeout(p.talking, lastWords)
	defer cancel()
	_ = p.store.publish(farewell, results, envelope[Result]{Head: Result{Shift: p.report().Shift}}.seal(nil)) // unheard, it counts as lost
	p.worker.Log("left %s: %v", p.Terms.Job, cmp.Or(context.Cause(p.running), errors.New("it takes no more")))
}

// pull runs its course when the worker stops taking, since an item on its way to
// a pull that was dropped would wait out its lease.
func (p *Post) pull(most int) error {
	ctx, cancel := context.WithTimeout(p.running, Beat)
	defer cancel()
	batch, err := p.queue.Fetch(most, jetstream.FetchContext(ctx))
	if err != nil {
		return err
	}
	for message := range batch.Messages() {
		p.take(message)
	}
	return batch.Error()
}

func (p *Post) refuse(reason string) {
	if p.taking.Err() != nil {
		return
	}
	p.stopTaking()
	p.mu.Lock()
	p.refusal = text.Excerpt(reason, record.MaxReason/2)
	p.mu.Unlock()
	nudge(p.news)
	p.worker.Log("cannot serve %s: %s", p.Terms.Job, reason)
}

// Orders are the latest that the worker has heard.
func (p *Post) Orders() Orders {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.orders
}

func (p *Post) hear(orders Orders) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.heard = time.Now(); orders.Version <= p.orders.Version {
		return
	}
	switch p.orders = orders; {
	case orders.Over:
		p.stopRunning(errOver)
		p.stopTalking()
	case orders.Halt != nil:
		p.stopRunning(errors.New("the run was stopped"))
	}
	nudge(p.ordered)
}

func (p *Post) silence() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.heard)
}

func (p *Post) relayOrders() {
	for {
		select {
		case <-p.ordered:
			p.crew.Obey(p.Orders())
		case <-p.running.Done():
			orders := p.Orders()
			orders.Halt = cmp.Or(orders.Halt, &record.Outcome{Exit: 2, Cause: record.Fault, Reason: context.Cause(p.running).Error()})
			p.crew.Obey(orders)
			return
		}
	}
}

// Spend counts a turn. It does not block.
func (p *Post) Spend(usage record.Usage) {
	p.mu.Lock()
	p.shift.Spent = p.shift.Spent.Plus(usage)
	p.mu.Unlock()
	if p.Terms.Metered() {
		nudge(p.news)
	}
}

// Ask gives the orders once the coordinator has counted all that was spent here.
func (p *Post) Ask() (Orders, error) {
	err := persist(p.running, func() error { return p.checkIn(true) })
	return p.Orders(), err
}

func (p *Post) report() CheckIn {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, size := CheckIn{Shift: p.shift, Holding: len(p.held), Refusal: p.refusal}, 0
	for key, held := range p.held {
		if time.Since(held.since) > present && size < maxSlowBytes {
			c.Slow, size = append(c.Slow, key), size+len(key)
		}
	}
	return c
}

func (p *Post) checkIn(asking bool) error {
	c, orders := p.report(), Orders{}
	c.Asking = asking
	err := p.ask(checkInQuestion, c, &orders)
	if err == nil {
		p.hear(orders)
	}
	return err
}

func (p *Post) ask(kind string, question, answer any) error {
	ctx, cancel := context.WithTimeout(p.running, 2*Beat)
	defer cancel()
	reply, err := p.worker.Broker.conn.RequestWithContext(ctx, p.Terms.Job.question(kind), encode(question))
	if err != nil {
		return err
	}
	return json.Unmarshal(reply.Data, answer)
}

func (p *Post) keepInTouch() {
	for p.running.Err() == nil {
		_ = p.checkIn(false) // keepWatch judges the silence
		select {
		case <-p.news:
		case <-time.After(Beat):
		case <-p.running.Done():
		}
	}
}

// keepWatch renews the leases, and stops the work of a coordinator that is gone.
// While the broker is away that cannot be told, and paid work goes on.
func (p *Post) keepWatch() {
	for wait.For(p.talking, Beat) {
		switch silence := p.silence(); {
		case min(silence, p.worker.Broker.Uptime()) > orphaned:
			p.stopRunning(fmt.Errorf("its coordinator has been silent for %s", orphaned))
		case silence > max(p.Terms.Patience, orphaned):
			p.stopRunning(fmt.Errorf("the broker has been away for %s", p.Terms.Patience))
		}
		for _, message := range p.leasesToRenew() {
			_ = message.InProgress() // there are nine more chances
		}
	}
}

func (p *Post) leasesToRenew() (messages []jetstream.Msg) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, held := range p.held {
		if time.Since(held.since) > Beat {
			messages = append(messages, held.message)
		}
	}
	return messages
}
