package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"bot/internal/files"
	"bot/internal/manifest"
	"bot/internal/record"
	"bot/internal/wait"
)

// errand is one item in a worker's hands, from its lease to its result.
type errand struct {
	*Post
	envelope[Item]
	body    []byte
	message jetstream.Msg
}

func (p *Post) take(message jetstream.Msg) {
	sealed, body, err := unseal[Item](message.Data())
	if err != nil {
		_ = message.Term() // or else at its next delivery
		return
	}
	key := sealed.Head.Key
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held[key] != nil { // its lease ran out while the broker was away
		return
	}
	p.held[key] = &holding{message, time.Now()}
	p.worker.slots.add(1)
	p.inHand.Go(func() {
		errand{p, sealed, body, message}.attend()
		p.mu.Lock()
		delete(p.held, key)
		p.mu.Unlock()
		p.worker.slots.add(-1)
	})
}

func (e errand) attend() {
	if !wait.Turn(e.taking, e.worker.slots.running) {
		e.handBack()
		return
	}
	defer func() { <-e.worker.slots.running }()
	verdict := e.claim(false)
	if verdict == Alone && wait.Turn(e.taking, e.worker.suspect) {
		defer func() { <-e.worker.suspect }()
		verdict = e.claim(true)
	}
	switch verdict {
	case Go:
		e.run()
	case Drop:
		e.release()
	case Later:
		_ = e.message.NakWithDelay(2 * Beat) // or else when its lease runs out
	default:
		_ = e.message.Nak() // likewise
	}
}

// claim gives no verdict if the worker stops taking before it has one.
func (e errand) claim(alone bool) (verdict Verdict) {
	delivery := e.delivery()
	if delivery == 1 {
		return Go
	}
	_ = persist(e.taking, func() error {
		return e.ask(claimQuestion, Claim{Key: e.Head.Key, Delivery: delivery, Alone: alone}, &verdict)
	})
	return verdict
}

func (e errand) delivery() uint64 {
	if metadata, err := e.message.Metadata(); err == nil {
		return metadata.NumDelivered
	}
	return 1
}

func (e errand) run() {
	item := e.Head
	if err := e.store.receive(e.running, e.Blob, e.body, func(r io.Reader) (err error) {
		item.Request, err = io.ReadAll(io.LimitReader(r, manifest.MaxRequest))
		return err
	}); err != nil {
		e.refuse(fmt.Sprintf("the request of an item cannot be read: %v", err))
		e.handBack()
		return
	}
	ran := e.crew.Run(item)
	if ran.Dir != "" {
		defer func() { _ = files.Remove(ran.Dir) }() // or else when the crew closes
	}
	// What else stops a whole run, such as a rejected key or a full disk, is this
	// worker's own trouble, and another may do better.
	if ran.Dir == "" || ran.RunWide && !e.Orders().ended(ran.Outcome) {
		e.refuse(ran.Reason)
		e.handBack()
		return
	}
	e.deliver(ran)
}

func (o Orders) ended(outcome record.Outcome) bool {
	return o.Halt != nil && o.Halt.Cause == outcome.Cause || o.Drain != nil && o.Drain.Cause == outcome.Cause
}

func (e errand) deliver(ran Ran) {
	ctx, cancel := context.WithTimeout(e.talking, e.Terms.Patience)
	defer cancel()
	e.mu.Lock()
	result := Result{Shift: e.shift, Key: e.Head.Key, RunWide: ran.RunWide}
	e.mu.Unlock()
	err := send(ctx, e.store, results, result, packer(ran.Dir))
	if errors.As(err, new(final)) {
		result.Fault = err.Error()
		err = e.store.publish(ctx, results, envelope[Result]{Head: result}.seal(nil))
	}
	if err == nil {
		e.release()
		e.worker.done.Add(1)
	} else if e.running.Err() == nil {
		e.refuse(fmt.Sprintf("the broker did not take a result in %s: %v", e.Terms.Patience, err))
	}
}

// release takes the item off the queue. If the word is lost, whoever gets the
// item next is told to drop it.
func (e errand) release() { _ = e.message.Ack() }

// handBack queues the item afresh, so that it is not taken for one that killed
// its worker. Failing that, its lease runs out.
func (e errand) handBack() {
	if e.Orders().Halt != nil {
		return
	}
	ctx, cancel := context.WithTimeout(e.talking, lastWords)
	defer cancel()
	if e.store.publish(ctx, items, e.message.Data()) == nil {
		e.release()
	}
}
